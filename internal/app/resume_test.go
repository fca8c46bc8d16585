package app_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools"
)

type defersAll struct{}

func (defersAll) Approve(context.Context, approve.Request) (approve.Decision, error) {
	return approve.Decision{}, approve.ErrDeferred
}

var granted, withheld = &approve.Decision{Allowed: true}, &approve.Decision{Reason: "not that"}

// awaiting is a session that has stopped at its first approval.
func awaiting(t *testing.T, script ...modeltest.Reply) *sitting {
	s := newSitting(t, shop)
	s.options.Approver = defersAll{}
	s.reopen(script...)
	s.ends(ended(s.Do(s.ctx, app.Task(loop.Task{Text: s.task}))), event.AwaitingApproval)
	s.changed()
	return s
}

var (
	readPrice  = use("read", `{"path":"price.sh"}`)
	writePrice = use("write", `{"path":"price.sh","content":"discount=10\n"}`)
)

func TestADeferredApproval(t *testing.T) {
	for name, call := range map[string]modeltest.Reply{"edit": setDiscount(5, 10), "write": writePrice, "bash": sh("echo discount=10 >> price.sh")} {
		t.Run(name+" approved", func(t *testing.T) {
			s := awaiting(t, readPrice, call)
			s.goOn(nil, event.AwaitingApproval)
			s.goOn(granted, event.Completed, say("a"))
			if s.changed("price.sh"); strings.Count(s.file("price.sh"), "discount=10") != 1 {
				t.Errorf("got %q", s.file("price.sh"))
			}
		})
		t.Run(name+" denied", func(t *testing.T) {
			s := awaiting(t, readPrice, call)
			s.options.Rules.Safety.Mode = approve.Bypass
			s.goOn(withheld, event.Refused, say("a"))
			s.has(s.requests[0].Last(), "not that")
			s.holds("price.sh", shop["price.sh"])
		})
		t.Run(name+" under a new task", func(t *testing.T) {
			s := awaiting(t, readPrice, together(call, sh("echo a > a")))
			s.do("never mind")
			s.has(string(s.requests[0].Body), "Not run")
			s.changed()
		})
	}
}

func TestAnApprovalHoldsOnlyForWhatWasShown(t *testing.T) {
	const mine = "# The user's line.\ndiscount=5\n"
	t.Run("edit", func(t *testing.T) {
		s := awaiting(t, setDiscount(5, 10))
		s.save("price.sh", mine)
		s.goOn(granted, event.AwaitingApproval)
		s.has(s.done.Awaits.Diff, "The user's line")
		s.holds("price.sh", mine)
		s.goOn(granted, event.Completed, say("a"))
		s.holds("price.sh", "# The user's line.\ndiscount=10\n")
	})
	t.Run("write", func(t *testing.T) {
		s := awaiting(t, readPrice, writePrice)
		s.save("price.sh", mine)
		s.goOn(granted, event.AwaitingApproval, readPrice, writePrice)
		s.has(s.results[0].Text, "changed since you saw it")
		s.holds("price.sh", mine)
		s.goOn(granted, event.Completed, say("a"))
		s.holds("price.sh", "discount=10\n")
	})
	t.Run("a new file", func(t *testing.T) {
		s := awaiting(t, use("write", `{"path":"new","content":"x"}`))
		s.save("new", mine)
		s.goOn(granted, event.Incomplete, say("a"))
		s.holds("new", mine)
	})
	t.Run("a later call with the same id", func(t *testing.T) { // each script numbers its calls from the start
		s := awaiting(t, setDiscount(5, 10))
		s.save("price.sh", "discount=6\n")
		s.goOn(withheld, event.AwaitingApproval, setDiscount(6, 10))
	})
}

func TestEachCallOfAReplyIsApprovedByItself(t *testing.T) {
	s := awaiting(t, together(readPrice, sh("echo a >> log"), sh("echo b >> log"), sh("echo c >> log"), sh("echo c >> log")))
	s.goOn(granted, event.AwaitingApproval)
	s.must(s.Steer(loop.Task{Text: "be brief"}))
	s.goOn(withheld, event.AwaitingApproval)
	s.goOn(&approve.Decision{Allowed: true, Always: true}, event.Completed, say("a"))
	s.has(s.requests[0].Last(), "be brief")
	s.holds("log", "a\nc\nc\n")
}

func TestDeferredTests(t *testing.T) {
	begin := func(t *testing.T, terms session.Terms, discount int) *sitting {
		s := newSitting(t, shop)
		s.options.Approver, s.options.Rules.Tests.Skip, s.options.Rules.Safety.Mode = defersAll{}, false, approve.AcceptEdits
		s.reopen(setDiscount(5, discount), say("a"))
		s.ends(ended(s.Do(s.ctx, app.Task(loop.Task{Text: s.task, Terms: terms}))), event.AwaitingApproval)
		return s
	}
	t.Run("approved once for the task", func(t *testing.T) {
		s := begin(t, session.Terms{}, 7)
		s.goOn(granted, event.AwaitingApproval, sh("echo discount=10 > price.sh"))
		s.has(s.requests[0].Last(), "got 7")
		s.goOn(granted, event.Completed, say("b"))
		if s.changed("price.sh"); s.done.Test.Status != event.TestPassed {
			t.Errorf("got %+v", s.done.Test)
		}
	})
	t.Run("denied", func(t *testing.T) {
		s := begin(t, session.Terms{}, 7)
		if s.goOn(withheld, event.TestsNotRun); s.done.Test.Status != event.TestNotRun || s.done.Answer != "a" {
			t.Errorf("got %+v", s.done)
		}
	})
	t.Run("after a check", func(t *testing.T) {
		s := begin(t, session.Terms{Check: "sh check.sh"}, 10)
		s.goOn(granted, event.AwaitingApproval)
		s.has(s.done.Awaits.Subject, "make test")
		s.goOn(granted, event.Completed)
	})
}

func TestWhatWasSeenInAnEarlierProcessGuardsAWrite(t *testing.T) {
	s := newSitting(t, shop)
	s.options.Rules.NoRetrieval = true
	s.do("look at @shipping.sh", readPrice)
	s.save("shipping.sh", "mine\n")
	s.doAnd(event.Incomplete, "write", together(writePrice, use("write", `{"path":"shipping.sh","content":"x"}`, "write", `{"path":"check.sh","content":"x"}`)))
	s.changed("price.sh")
	s.has(s.results[1].Text, "changed since you saw it")
	s.has(s.results[2].Text, "have not read it")
	s.do("again", use("write", `{"path":"price.sh","content":"discount=11\n"}`))
	s.changed("price.sh")
}

// A kill leaves a journal that ends with any of its entries, or within one. Each
// command adds a line, so the lines that a resumed task adds show what it ran.
func TestAJournalCutAnywhereResumes(t *testing.T) {
	testenv.Slow(t, "it runs hundreds of requests")
	s := newSitting(t, shop)
	s.options.Rules.Tests.Skip = false
	s.on = once[event.ToolResult](func() {
		s.must(s.Steer(loop.Task{Text: "steering words"}))
		s.must(s.FollowUp(loop.Task{Text: "following words"}))
	})
	s.do("opening words", together(sh("echo 1 >> ran"), readPrice, sh("echo 2 >> ran")), say(""), setDiscount(5, 7), say("a"),
		together(setDiscount(7, 10), sh("echo 3 >> ran")), say("b"), sh("echo 4 >> ran"))
	s.Close()
	whole, err := os.ReadFile(s.journal)
	s.must(err)
	s.on = nil
	end := 0
	for number, line := range bytes.SplitAfter(whole, []byte("\n")) {
		if end += len(line); len(line) == 0 {
			continue
		}
		for _, cut := range []int{end, min(end+25, len(whole))} {
			t.Run(fmt.Sprint(number+1, "+", cut-end), func(t *testing.T) {
				s.T = t
				s.resumeFrom(whole[:cut], string(whole[:end]))
			})
		}
	}
}

func (s *sitting) resumeFrom(journal []byte, kept string) {
	s.must(os.WriteFile(s.journal, journal, fs.FileMode(0o600)))
	s.must(os.RemoveAll(filepath.Join(os.Getenv("LODE_HOME"), "undo")))
	s.save("ran", "")
	s.reopen(say("1"), say("2"), say("3"))
	defer s.Close()
	before := s.Journal().History()
	if _, waits := s.Next(); !waits && !before.Unfinished() {
		if last := before[len(before)-1]; last.Kind != session.Start && last.Kind != session.Done {
			s.Errorf("nothing to go on with after %+v", last)
		}
		return
	}
	if done := ended(s.Do(s.ctx, app.GoOn(nil))); done.Status != event.Completed {
		s.Fatalf("got %+v", done)
	}
	s.paired()
	s.holds("ran", "")
	if now, _ := os.ReadFile(s.journal); !strings.HasPrefix(string(now), kept) || len(s.history()) != len(s.Journal().History()) {
		s.Error("the journal lost an entry")
	}
	said := fmt.Sprint(s.history().Request().Messages)
	for _, words := range []string{"opening words", "steering words", "following words"} {
		if got, want := strings.Count(said, words), min(strings.Count(kept, words), 1); got != want {
			s.Errorf("the model has %q %d times", words, got)
		}
	}
	last := before[len(before)-1]
	for i, result := range s.results {
		begun := i == 0 && last.Kind == session.Action
		if result.Status != tools.Interrupted || strings.Contains(result.Text, "may have taken effect") != begun {
			s.Errorf("after %+v got %+v", last, result)
		}
	}
}
