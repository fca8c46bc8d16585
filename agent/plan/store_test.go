package plan_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/lode/lode/agent/plan"
)

// saved is a store with a plan in format 1, whose project is the root folder.
func saved(t *testing.T) (store plan.Store, folder string) {
	dir := t.TempDir()
	err := os.CopyFS(dir, os.DirFS("testdata/v1"))
	if err == nil {
		store, err = plan.Open(dir, "/")
	}
	if err != nil {
		t.Fatal(err)
	}
	return store, filepath.Join(dir, "0a1b2c3d")
}

func TestFormat1StillOpens(t *testing.T) {
	store, _ := saved(t)
	r, err := store.Show("0A1B", 0)
	if err != nil || r.State != plan.Stopped || r.Current().Title != "QueryBool" || r.Document.Milestones[1].Check != "go test -run TestContextQueryBool ." {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestANewerOrUnsoundStateIsLeftAlone(t *testing.T) {
	for change, want := range map[[2]string]string{
		{`"version": 1`, `"version": 2`}:   "upgrade lode",
		{`"revision": 1`, `"revision": 7`}: "damaged",
		{`"running"`, `"waiting"`}:         "damaged",
	} {
		store, folder := saved(t)
		path := filepath.Join(folder, "plan.json")
		state, _ := os.ReadFile(path)
		changed := strings.ReplaceAll(string(state), change[0], change[1])
		if err := os.WriteFile(path, []byte(changed), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := store.Cancel("0a1b")
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(after) != changed {
			t.Errorf("%v: %v", change, err)
		}
	}
}

func TestAnEditNeverOverwritesAnother(t *testing.T) {
	store, folder := saved(t)
	text, base, err := store.Editable("0a1b")
	if err != nil {
		t.Fatal(err)
	}
	first, wide := text+"- café\n", []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(first, "\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	if r, err := store.Edit("0a1b", base, wide); err != nil || r.Revision != 2 || r.Document.Text != first {
		t.Fatalf("%+v, %v", r, err)
	}
	_, err = store.Edit("0a1b", base, []byte(text+"- tea\n"))
	if kept, _ := os.ReadFile(filepath.Join(folder, "unsaved-1.md")); !errors.Is(err, plan.ErrRefused) || string(kept) != text+"- tea\n" {
		t.Errorf("%v, and kept %q", err, kept)
	}
	if r, err := store.Show("0a1b", 1); err != nil || r.Document.Text != text {
		t.Errorf("%+v, %v", r, err)
	}
}
