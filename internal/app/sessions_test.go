package app

import (
	"path/filepath"
	"testing"

	"github.com/lode/lode/agent/session"
)

func TestAClientJustOpenedIsNotTheLatestSession(t *testing.T) {
	home := t.TempDir()
	t.Setenv("LODE_HOME", home)
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	open := func() *session.Journal {
		journal, err := session.Create(sessionsIn(home), session.Header{Root: root})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { journal.Close() })
		return journal
	}
	if err := open().Append(session.Entry{Kind: session.Task, Text: "greet"}); err != nil {
		t.Fatal(err)
	}
	open()

	list, err := Sessions(root, false)
	if err != nil || len(list) != 1 || list[0].Title != "greet" {
		t.Fatalf("listed %+v, %v", list, err)
	}
	if latest, err := LatestSession(root); err != nil || latest.ID != list[0].ID {
		t.Errorf("the latest is %s, %v; want %s", latest.ID, err, list[0].ID)
	}

	if err := open().Append(session.Entry{Kind: session.Task}); err != nil {
		t.Fatal(err)
	}
	if list, err := Sessions(root, false); err != nil || len(list) != 2 {
		t.Errorf("with a message that has no text: listed %+v, %v", list, err)
	}
}
