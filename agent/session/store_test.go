package session_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lode/lode/agent/session"
)

// begin starts a session with a task and these entries, and leaves it open.
func begin(t testing.TB, store session.Store, entries ...session.Entry) (*session.Journal, session.Saved) {
	t.Helper()
	journal, err := session.Create(string(store), session.Header{Root: "/project"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { journal.Close() })
	for _, e := range append([]session.Entry{{Kind: session.Task, Text: "a task\nin two lines"}}, entries...) {
		if err := journal.Append(e); err != nil {
			t.Fatal(err)
		}
	}
	return journal, session.Saved{ID: journal.ID(), Path: journal.Path()}
}

func TestOverviewTellsHowASessionWasLeft(t *testing.T) {
	done, long := session.Entry{Kind: session.Done, Status: "max_turns"}, strings.Repeat("x", 200_000)
	for name, c := range map[string]struct {
		entries      []session.Entry
		tail, status string
	}{
		"ended":               {entries: []session.Entry{done}, status: "max_turns"},
		"a long entry later":  {entries: []session.Entry{done, {Kind: session.Queued, Text: long}}, status: "max_turns"},
		"killed":              {entries: []session.Entry{done, {Kind: session.Result, Text: long}}, status: session.Unfinished},
		"torn":                {entries: []session.Entry{done}, tail: `{"id":4,"ki`, status: "max_turns"},
		"a line of no format": {tail: "rubbish\n", status: session.Damaged},
	} {
		journal, saved := begin(t, session.Store(t.TempDir()), c.entries...)
		journal.Close()
		data, _ := os.ReadFile(saved.Path)
		if err := os.WriteFile(saved.Path, append(data, c.tail...), 0o600); err != nil {
			t.Fatal(err)
		}
		if o := saved.Overview(); o.Status != c.status || o.Title != "a task" || o.Root != "/project" || o.Problem == "" && o.Entries != 2+len(c.entries) {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}

func TestFindTakesOnlyAnUnambiguousPrefix(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"abc.jsonl", "abd.jsonl"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for prefix, want := range map[string]string{"abc": "abc", "ABD": "abd", "ab": "", "": "", "../abc": "", "*": ""} {
		if saved, err := session.Store(dir).Find(prefix); saved.ID != want || errors.Is(err, session.ErrNoSession) != (want == "") {
			t.Errorf("%q: got %q, %v", prefix, saved.ID, err)
		}
	}
}

func TestOnlyAnOwnerKeepsASessionFromOpening(t *testing.T) {
	journal, saved := begin(t, session.Store(t.TempDir()))
	if _, err := session.Open(saved.Path); !errors.Is(err, session.ErrInUse) || !saved.InUse() {
		t.Fatalf("a second open: %v", err)
	}
	journal.Close()

	var stop atomic.Bool
	var lookers sync.WaitGroup
	defer lookers.Wait()
	defer stop.Store(true)
	lookers.Go(func() {
		for !stop.Load() {
			saved.InUse()
		}
	})
	for range 300 {
		journal, err := session.Open(saved.Path)
		if err != nil {
			t.Fatal(err)
		}
		journal.Close()
	}
}

func TestOpenChangesNothingInAJournalThatItRefuses(t *testing.T) {
	for want, edit := range map[string][2]string{
		":2: the journal is damaged": {`"id":2`, `"id":7`},
		"upgrade lode":               {`"kind":"start","header":{"version":1`, `"kind":"new","header":{"version":99`},
	} {
		journal, saved := begin(t, session.Store(t.TempDir()))
		journal.Close()
		data, _ := os.ReadFile(saved.Path)
		text := strings.Replace(string(data), edit[0], edit[1], 1) + "torn"
		if err := os.WriteFile(saved.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := session.Open(saved.Path)
		if after, _ := os.ReadFile(saved.Path); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("want %q and no change, got %v", want, err)
		}
	}
}
