package undo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/undo"
)

func TestPackedCopiesComeBackAndGoWhenNothingNeedsThem(t *testing.T) {
	home, root, files := t.TempDir(), t.TempDir(), map[string]string{}
	for i := range 200 {
		files[fmt.Sprint(i/150, "/", i)] = fmt.Sprintf("<content %d>\n", i)
	}
	testenv.Write(t, root, files)
	store, err := undo.Open(home, root)
	if err != nil {
		t.Fatal(err)
	}
	packed := func() (all string) {
		packs, _ := filepath.Glob(home + "/undo/*/*/packs/*")
		for _, pack := range packs {
			if content, _ := os.ReadFile(pack); filepath.Ext(pack) == "" {
				all += string(content)
			}
		}
		return all
	}
	act(t, store, "a", func() {})
	whole := packed()
	os.Remove(root + "/0/7")
	act(t, store, "b", func() {})
	if now := packed(); !strings.Contains(whole, "<content 7>") || strings.Contains(now, "<content 7>") || len(now) != len(whole) {
		t.Errorf("the copy of a file that the user removed is not erased in place: %q", now)
	}
	os.RemoveAll(root + "/0")
	act(t, store, "c", func() { os.RemoveAll(root + "/1") })
	if now := packed(); strings.Count(now, "<") != 50 || len(now) > len(whole)/2 {
		t.Errorf("a pack that is mostly unused stays: %q", now)
	}
	task, release, err := store.Find(t.Context(), "c")
	if err == nil {
		defer release()
		_, err = task.Undo(t.Context())
	}
	if content, _ := os.ReadFile(root + "/1/170"); err != nil || string(content) != files["1/170"] {
		t.Errorf("undo gives %q, %v", content, err)
	}
}

func TestASaveJustAfterAnEditIsNotTheEdits(t *testing.T) {
	for _, failed := range []bool{false, true} {
		root := t.TempDir()
		testenv.Write(t, root, map[string]string{"a": "1\n2\n3\n4\n5\n"})
		store, err := undo.Open(t.TempDir(), root)
		if err != nil {
			t.Fatal(err)
		}
		recorder, _ := store.Record(t.Context(), "s", 1, "")
		end, err := recorder.Begin(t.Context(), undo.Action{Path: "a", Edit: &undo.Edit{Content: []byte("1\n2\n3\n4\ntask\n"), Failed: failed}})
		if err != nil {
			t.Fatal(err)
		}
		testenv.Write(t, root, map[string]string{"a": "mine\n2\n3\n4\n" + map[bool]string{false: "task\n", true: "5\n"}[failed]})
		if err := end(); err != nil || len(recorder.Changes()) == 0 != failed || recorder.Close() != nil {
			t.Fatalf("the changes are %v: %v", recorder.Changes(), err)
		}
		if task, release, err := store.Find(t.Context(), "s"); err == nil {
			defer release()
			_, _ = task.Undo(t.Context()) // the file tells
		}
		if content, _ := os.ReadFile(root + "/a"); string(content) != "mine\n2\n3\n4\n5\n" {
			t.Errorf("undo leaves %q", content)
		}
	}
}
