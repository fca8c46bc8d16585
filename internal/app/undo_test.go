package app_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/undo"
)

func TestChangesAreNetAndIncludeThoseOfCommands(t *testing.T) {
	s := newSitting(t, map[string]string{
		"a": "1\n2\n", "back": "x\n", "gone": "1\n2\n3\n", "same": "s\n", "user": "u\n", ".env": "A=1\n", "old.o": "o\n", ".gitignore": "*.o\nout/\n.env\n",
	})
	s.on = once[event.ToolResult](func() { s.save("user", "changed by the user\n") })
	s.do("begin", use("edit", `{"path":"a","old_text":"1","new_text":"one"}`, "edit", `{"path":"back","old_text":"x","new_text":"y"}`),
		sh("echo 3 >> a; echo x > back; rm gone; touch same; mkdir d; echo n > d/new; echo B=2 >> .env"))
	if got := fmt.Sprint(s.done.Changes); got != "[{.env modified 1 0   } {a modified 2 1   } {d/new created 1 0  d/ } {gone deleted 0 3   }]" {
		t.Errorf("got %s", got)
	}
	s.options.Rules.Tests = verify.Config{Command: "false", MaxIterations: 1}
	s.do("build", sh("mkdir -p out/deep node_modules/x; echo o | tee old.o new.o out/deep/app node_modules/x/y"))
	s.changed("new.o", "node_modules/", "out/")
}

func TestUndoTakesBackOneTaskAtATime(t *testing.T) {
	s := newSitting(t, shop)
	s.do("nothing")
	if _, err := s.Diff(s.ctx); !errors.Is(err, undo.ErrNoTask) {
		t.Errorf("got %v", err)
	}
	s.options.Rules.MaxTurns = 1
	s.reopen(sh("echo 1 > a"))
	s.ends(ended(s.Do(s.ctx, app.Task(loop.Task{Text: "first"}))), event.MaxTurns)
	s.options.Rules.MaxTurns = 9
	s.goOn(nil, event.Completed, sh("echo 1 > b"), say("a"))
	s.changed("a", "b")
	s.do("second", sh("echo 2 > a; echo 2 > c"))

	s.save("c", "mine\n")
	if outcome, err := s.Undo(s.ctx); !errors.Is(err, checkpoint.ErrConflict) || len(outcome.Conflicts) != 1 {
		t.Errorf("got %+v, %v", outcome, err)
	}
	s.save("c", "2\n")
	for _, want := range []struct{ title, a, told string }{{"second", "1\n", ": a, c."}, {"first", "", ": a, b."}} {
		diff, err := s.Diff(s.ctx)
		s.must(err)
		outcome, err := s.Undo(s.ctx)
		if s.must(err); diff.Title != want.title || outcome.Title != want.title || len(diff.Files) != 2 {
			t.Errorf("got %+v, %+v", diff, outcome)
		}
		s.holds("a", want.a)
		s.do("what now")
		s.has(s.requests[0].Last(), "undone", want.told)
	}
	if s.do("and now"); strings.Contains(s.requests[0].Last(), "undone") {
		t.Error("the model was told twice")
	}
	if _, err := s.Undo(s.ctx); err == nil {
		t.Error("a task was undone twice")
	}
}

func TestATaskGoesOnAfterItsUndo(t *testing.T) {
	s := awaiting(t, together(sh("echo a > a"), sh("echo b > b")))
	s.goOn(granted, event.AwaitingApproval)
	s.Close()
	task, release, err := app.FindTask(s.ctx, s.project.Root, "")
	s.must(err)
	_, err = task.Undo(s.ctx)
	release()
	s.must(err)

	s.goOn(granted, event.Completed, say("a"))
	s.has(s.requests[0].Last(), "undone", ": a.")
	s.changed("b")
	_, err = s.Undo(s.ctx)
	s.must(err)
	s.holds("b", "")
}

// state is the files a, b and c in a word.
func (s *sitting) state() string {
	return strings.ReplaceAll(s.file("a")+"|"+s.file("b")+"|"+s.file("c"), "\n", "")
}

func (s *sitting) rewind(entry int, want string) undo.Restoration {
	s.Helper()
	restored, err := s.Rewind(s.ctx, entry, true)
	if s.must(err); s.state() != want {
		s.Errorf("at entry %d the files are %s, want %s", entry, s.state(), want)
	}
	return restored
}

func TestRewindReachesEveryEntryFromEveryOther(t *testing.T) {
	testenv.Slow(t, "it runs hundreds of requests")
	s := newSitting(t, map[string]string{"a": "0\n"})
	was := map[int]string{}
	s.on = func(ev event.Event) {
		switch ev.(type) {
		case event.ToolResult, event.Done:
			was[len(s.Journal().Tree())] = s.state()
		case event.Retrieving:
			was[s.Journal().History().Last(session.Task).ID] = s.state()
		}
	}
	s.do("there and back", sh("echo 1 > a"), sh("echo 0 > a"))
	s.do("second", sh("echo 2 > a; echo 2 > b"), sh("mv b c"))
	s.rewind(entriesOf(s.history(), session.Result)[2], "2|2|")
	s.do("a branch", sh("rm a; echo 3 >> b"))
	_, err := s.Undo(s.ctx)
	s.must(err)
	s.do("after an undo", sh("echo 4 > c"))
	_, err = s.Rewind(s.ctx, 1, false)
	s.must(err)
	s.do("with the files of another branch", sh("echo 5 >> c"))

	s.Close()
	s.Conversation, err = app.Converse(s.ctx, s.project, app.AgentOptions{Journal: s.journal, Sandbox: app.Sandbox{Kind: "none"}})
	s.must(err)
	for from := range was {
		for to := range was {
			s.rewind(from, was[from])
			s.rewind(to, was[to])
		}
	}
	if len(was) != 17 {
		t.Errorf("tried only %v", was)
	}
}

func TestRewindKeepsTheUsersChanges(t *testing.T) {
	s := newSitting(t, map[string]string{"a": "1\n2\n3\n4\n5\n"})
	s.do("first", use("edit", `{"path":"a","old_text":"1","new_text":"t"}`))
	s.do("second", sh("echo t > b"))
	start, tip := entriesOf(s.history(), session.Task)[0], len(s.history())
	refused := func(entry int, path string) {
		t.Helper()
		files, entries := s.state(), len(s.Journal().Tree())
		restored, err := s.Rewind(s.ctx, entry, true)
		if !errors.Is(err, checkpoint.ErrConflict) || len(restored.Conflicts) != 1 || restored.Conflicts[0].Path != path || s.state() != files || len(s.Journal().Tree()) != entries {
			t.Errorf("got %+v, %v, and the files %s", restored, err, s.state())
		}
	}
	s.save("a", "t\n2\n3\n4\nu\n")
	s.save("b", "u\n")
	refused(start, "b")
	s.save("b", "t\n")
	if got := s.rewind(start, "1234u||").Files; !slices.Equal(got, []undo.Restored{{Path: "a", Action: "merged"}, {Path: "b", Action: "removed"}}) {
		t.Errorf("got %+v", got)
	}
	s.save("a", "u\n2\n3\n4\nu\n")
	refused(tip, "a")
	s.save("a", "1\n2\n3\n4\nu\n")

	_, err := s.Rewind(s.ctx, tip, false)
	s.must(err)
	s.do("without the files")
	s.has(s.requests[0].Last(), "undone", ": a, b.")
	s.rewind(tip, "t234u|t|")
	s.rewind(start, "1234u||")
	if s.do("afresh"); len(s.requests[0].Messages) != 2 || strings.Contains(s.requests[0].Last(), "undone") {
		t.Errorf("the new branch knows of the old: %s", s.requests[0].Body)
	}
}

func TestRewindNeedsItsRecords(t *testing.T) {
	s := newSitting(t, shop)
	s.do("first", sh("echo t > a"))
	store, err := undo.Open(os.Getenv("LODE_HOME"), s.project.Root)
	s.must(err)
	s.must(store.Forget(s.Journal().ID()))
	s.do("second", sh("echo t > b"))
	tasks := entriesOf(s.history(), session.Task)
	if _, err := s.Rewind(s.ctx, tasks[0], true); err == nil || !strings.Contains(err.Error(), "no longer on record") || s.state() != "t|t|" {
		t.Errorf("got %v, and the files %s", err, s.state())
	}
	if _, err := s.Rewind(s.ctx, 999, true); !errors.Is(err, session.ErrNoEntry) {
		t.Errorf("got %v", err)
	}
	s.rewind(tasks[1], "t||")
}
