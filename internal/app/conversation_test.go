package app_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools"
)

// sitting is a session that is closed and opened again, as by one process after another.
type sitting struct {
	*fixture
	*app.Conversation
	server  *modeltest.Server
	scripts int
	on      func(event.Event)
}

func newSitting(t *testing.T, files map[string]string) *sitting {
	s := &sitting{fixture: newFixture(t, files)}
	s.options.Sandbox.Kind, s.options.Rules.Tests.Skip = "none", true
	t.Cleanup(s.leave)
	return s
}

func (s *sitting) leave() {
	if s.Conversation != nil {
		s.Close()
	}
}

func (s *sitting) scripted(name string, script ...modeltest.Reply) provider.Model {
	s.server, s.scripts = modeltest.Serve(s.Cleanup, script...), len(script)
	base, _ := url.Parse(s.server.URL)
	return provider.Model{Model: llm.OpenAI{BaseURL: base}, Name: name, Window: 8000}
}

// reopen keeps nothing in memory.
func (s *sitting) reopen(script ...modeltest.Reply) {
	s.Helper()
	s.leave()
	s.results, s.options.Journal, s.options.Model = nil, s.journal, s.scripted("scripted", script...)
	s.options.Emit = func(ev event.Event) {
		if result, ok := ev.(event.ToolResult); ok {
			s.results = append(s.results, result)
		}
		if s.on != nil {
			s.on(ev)
		}
	}
	var err error
	s.Conversation, err = app.Converse(s.ctx, s.project, s.options)
	s.must(err)
	s.journal = s.Journal().Path()
}

func (s *sitting) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// ends also checks that the script was used up, and that calls pair with results.
func (s *sitting) ends(done event.Done, want event.Status) {
	s.Helper()
	s.done, s.requests = done, s.server.Requests()
	if done.Status != want || len(s.requests) != s.scripts {
		s.Fatalf("after %d of %d replies: %+v\n%+v", len(s.requests), s.scripts, done, s.results)
	}
	if want != event.AwaitingApproval {
		s.paired()
	}
}

func (s *sitting) paired() {
	s.Helper()
	var open []llm.Call
	for _, message := range s.Journal().History().Request().Messages {
		switch isResult := message.Role == llm.ToolResult; {
		case isResult && len(open) > 0 && open[0].ID == message.CallID:
			open = open[1:]
		case isResult || len(open) > 0:
			s.Fatalf("%+v comes while %+v are open", message, open)
		default:
			open = message.Calls
		}
	}
	if len(open) > 0 {
		s.Fatalf("%+v have no result", open)
	}
}

// do carries out a task in a process of its own.
func (s *sitting) do(text string, script ...modeltest.Reply) {
	s.Helper()
	s.doAnd(event.Completed, text, script...)
}

func (s *sitting) doAnd(want event.Status, text string, script ...modeltest.Reply) {
	s.Helper()
	s.reopen(append(script, say("Done."))...)
	s.ends(ended(s.Do(s.ctx, app.Task(loop.Task{Text: text}))), want)
}

// goOn resumes in a process of its own.
func (s *sitting) goOn(decision *approve.Decision, want event.Status, script ...modeltest.Reply) {
	s.Helper()
	s.reopen(script...)
	s.ends(ended(s.Do(s.ctx, app.GoOn(decision))), want)
}

func (s *sitting) holds(name, want string) {
	s.Helper()
	if got := s.file(name); got != want {
		s.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (s *sitting) save(name, content string) {
	testenv.Write(s.T, s.project.Root, map[string]string{name: content})
}

func (s *sitting) changed(want ...string) {
	s.Helper()
	var got []string
	for _, change := range s.done.Changes {
		got = append(got, change.Path)
	}
	if !slices.Equal(got, want) {
		s.Errorf("changed %q, want %q", got, want)
	}
}

func sh(command string) modeltest.Reply {
	return use("bash", `{"command":"`+command+`"}`)
}

func together(replies ...modeltest.Reply) (all modeltest.Reply) {
	for _, reply := range replies {
		all.Calls = append(all.Calls, reply.Calls...)
	}
	return all
}

// once runs work at the first event of type E.
func once[E event.Event](work func()) func(event.Event) {
	return func(ev event.Event) {
		if _, ok := ev.(E); ok && work != nil {
			now := work
			work = nil
			now()
		}
	}
}

func TestSteering(t *testing.T) {
	const words = "use tabs"
	t.Run("between tools", func(t *testing.T) {
		s := newSitting(t, shop)
		s.on = once[event.ToolResult](func() { s.must(s.Steer(loop.Task{Text: words})) })
		s.do("begin", together(sh("echo a > a"), sh("echo b > b")))
		s.has(s.requests[1].Last(), words)
		s.holds("b", "b\n")
	})
	t.Run("during the last reply", func(t *testing.T) {
		s := newSitting(t, shop)
		s.do("begin", modeltest.Reply{Text: "Too early.", Before: func() { _ = s.Steer(loop.Task{Text: words}) }})
		s.has(s.requests[1].Last(), words)
		if s.done.Answer != "Done." || s.done.Turns != 2 {
			t.Errorf("got %+v", s.done)
		}
	})
	for discount, tasks := range map[int]int{7: 1, 10: 2} { // if they pass, it is a follow-up
		t.Run("during the tests", func(t *testing.T) {
			s := newSitting(t, shop)
			s.options.Rules.Tests.Skip = false
			s.on = once[event.Testing](func() { s.must(s.Steer(loop.Task{Text: words})) })
			s.do("begin", setDiscount(5, discount), say("a"), sh("echo discount=10 > price.sh"))
			s.has(s.requests[2].Last(), words)
			if got := entriesOf(s.history(), session.Task); len(got) != tasks || strings.Count(string(s.requests[3].Body), words) != 1 {
				t.Errorf("tasks at %v, and sent %s", got, s.requests[3].Body)
			}
		})
	}
	t.Run("too long to give", func(t *testing.T) {
		s := newSitting(t, shop)
		s.on = once[event.ToolResult](func() { s.must(s.Steer(loop.Task{Text: strings.Repeat("words ", 9000)})) })
		s.do("begin", sh("echo a > a"))
		if _, waits := s.Next(); waits || strings.Contains(s.requests[1].Last(), "words") {
			t.Error("the message was kept")
		}
	})
}

func entriesOf(entries []session.Entry, kind session.Kind) (ids []int) {
	for _, e := range entries {
		if e.Kind == kind {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

func TestFollowUpsOutlastAnAbort(t *testing.T) {
	s := newSitting(t, shop)
	ctx, abort := context.WithCancel(s.ctx)
	s.on = once[event.ToolResult](func() {
		s.must(s.FollowUp(loop.Task{Text: "second"}))
		s.must(s.FollowUp(loop.Task{Text: "third"}))
		abort()
	})
	s.reopen(together(sh("echo a >> log"), sh("echo b >> log")))
	s.ends(ended(s.Do(ctx, app.Task(loop.Task{Text: "first"}))), event.Interrupted)

	var dones []event.Done
	s.on = func(ev event.Event) {
		if done, ok := ev.(event.Done); ok {
			dones = append(dones, done)
		}
	}
	s.goOn(nil, event.Completed, say("1"), sh("echo c > c"), say("2"), say("3"))
	s.has(s.requests[0].Last(), "Not run")
	s.has(s.requests[1].Last(), "second")
	s.has(s.requests[3].Last(), "third")
	s.holds("log", "a\n")
	for i, want := range [][]string{{"log"}, {"c"}, nil} {
		s.done = dones[i]
		s.changed(want...)
	}
	s.goOn(nil, event.Failed)
	s.has(s.done.Reason, "no unfinished task")
}

func TestABusyAgentRefuses(t *testing.T) {
	s := newSitting(t, shop)
	var refusals []string
	idle := false
	s.on = once[event.Done](func() { _, err := s.Withdraw(); idle = err == nil })
	s.do("begin", modeltest.Reply{Calls: sh("echo a > a").Calls, Before: func() {
		_, rewind := s.Rewind(s.ctx, 1, true)
		_, undo := s.Undo(s.ctx)
		for _, err := range []error{rewind, undo, s.SetModel(provider.Model{})} {
			refusals = append(refusals, err.Error())
		}
		refusals = append(refusals, ended(s.Do(s.ctx, app.Task(loop.Task{Text: "too"}))).Reason)
	}})
	if !slices.Equal(refusals, slices.Repeat([]string{app.ErrBusy.Error()}, 4)) || !idle {
		t.Errorf("got %q; idle at Done: %v", refusals, idle)
	}
}

func TestAnotherModelGoesOn(t *testing.T) {
	s := newSitting(t, shop)
	s.do("first")
	s.must(s.SetModel(s.scripted("other", say("2"))))
	s.ends(ended(s.Do(s.ctx, app.Task(loop.Task{Text: "second"}))), event.Completed)
	s.has(string(s.requests[0].Body), "first", "second")
	if h := s.history(); h.Header().Model != "other" || len(entriesOf(h, session.Switch)) != 1 {
		t.Errorf("got %+v", h.Header().Choice)
	}
}

func TestAModeHoldsFromTheNextAction(t *testing.T) {
	s := newSitting(t, shop)
	s.on = once[event.ToolResult](func() { s.SetMode(approve.Plan) })
	s.doAnd(event.Refused, "begin", together(sh("echo a > a"), sh("echo b > b")))
	s.changed("a")
	s.has(s.results[1].Refusal.Reason, "plan mode")
}

func TestReadOnlyTermsLastAsLongAsTheirTask(t *testing.T) {
	s := newSitting(t, shop)
	s.options.Rules.Tests.Skip, s.options.Rules.Safety.Mode = false, approve.Bypass
	s.reopen(use("read", `{"path":".env"}`), modeltest.Reply{Status: 401, Text: "no"})
	s.ends(ended(s.Do(s.ctx, app.Task(loop.Task{Text: "look", Terms: session.Terms{ReadOnly: true}}))), event.Failed)
	s.goOn(nil, event.Completed, together(setDiscount(5, 10), sh("echo a > a")), say("a"))
	if s.changed(); s.results[0].Status != tools.Denied || s.results[1].Status != tools.Denied || s.done.Test.Status != event.TestNotRun {
		t.Errorf("got %+v, %+v", s.results, s.done.Test)
	}
	s.must(s.SetModel(s.scripted("scripted", setDiscount(5, 10), say("a"))))
	s.ends(ended(s.Do(s.ctx, app.Task(loop.Task{Text: "do it"}))), event.Completed)
	s.changed("price.sh")
}

func TestNoSessionLeavesNothing(t *testing.T) {
	s := newSitting(t, shop)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	s.options.NoSession = true
	s.do("begin", sh("echo a > a"))
	s.changed("a")
	_, err := s.Undo(s.ctx)
	s.must(err)
	s.holds("a", "")
	s.Close()
	for _, dir := range []string{os.Getenv("LODE_HOME"), temporary} {
		if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) > 0 {
			t.Errorf("left %q", left)
		}
	}
}
