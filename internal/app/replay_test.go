package app_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/testkit/modeltest"
)

// gist is what a journal keeps of an event, or nothing.
func gist(ev event.Event) string {
	switch e := ev.(type) {
	case event.Started:
		return fmt.Sprintln(e.Session, e.Model, e.Window)
	case event.Retrieved:
		return fmt.Sprintln(e.Places)
	case event.Text:
		return e.Text
	case event.Reasoning:
		return e.Text
	case event.ToolCall:
		return fmt.Sprintln(e.ID, e.Name, e.Arguments, e.Subject, e.Effect, e.Diff)
	case event.ToolResult, event.Testing, event.Replied, event.Notice:
		return fmt.Sprintln(e)
	case event.TestResult:
		return fmt.Sprintln(e.Status, e.Command, e.Check, e.ExitCode, strings.TrimSpace(e.Failures))
	case event.Done:
		return fmt.Sprintln(e.Status, e.Answer, e.Turns, e.Usage, e.Changes, *e.Test)
	}
	return ""
}

func TestReplayGivesTheEventsAgain(test *testing.T) {
	t := newFixture(test, shop)
	t.task += " in @price.sh or @prise.sh"
	first := setDiscount(5, 7)
	first.Reasoning, first.Text = "Seven may do.", "I raise it."
	server := modeltest.Serve(t.Cleanup, use("read", `{"path":"shipping.sh"}`, "bash", `{"command":"touch made"}`), first, say(""), say("Raised."), setDiscount(7, 10), say("Now ten."))
	base, _ := url.Parse(server.URL)
	var live, again strings.Builder
	t.options.Model.Model, t.options.Emit = llm.OpenAI{BaseURL: base}, func(ev event.Event) { live.WriteString(gist(ev)) }
	c, err := app.Converse(t.ctx, t.project, t.options)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	live.Reset() // what is said of the machine's sandbox on opening belongs to no task
	if done := ended(c.Do(t.ctx, app.Task(loop.Task{Text: t.task, Terms: session.Terms{Check: "test -f made"}}))); done.Status != event.Completed {
		t.Fatalf("%+v", done)
	}
	t.has(live.String(), "attached price.sh", "@prise.sh names no file", "the reply was empty", "checking what failed before")
	history := c.Journal().History()
	past := event.Replay(history)
	for _, p := range past {
		again.WriteString(gist(p.Event))
	}
	if live.String() != again.String() {
		t.Errorf("live:\n%s\nreplayed:\n%s", &live, &again)
	}
	if said, _ := past[0].Event.(event.Said); said.Text != t.task || past[0].Entry != history.Last(session.Task).ID {
		t.Errorf("it begins with %+v", past[0])
	}
}
