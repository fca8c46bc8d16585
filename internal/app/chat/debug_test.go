package chat_test

import (
	"testing"

	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/testkit/modeltest"
)

func grep(pattern string) modeltest.Reply { return modeltest.Use("grep", `{"pattern":"`+pattern+`"}`) }

func (c *client) can(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// heldAfter waits for a round's result, and for the hold that follows so many requests in all.
func (c *client) heldAfter(w *world, requests int) {
	c.t.Helper()
	next[event.ToolResult](c)
	if next[chat.State](c, `"held":true`); len(w.model.Requests()) != requests {
		c.t.Fatalf("held after %d requests, want %d", len(w.model.Requests()), requests)
	}
}

func TestStepping(t *testing.T) {
	w := newWorld(t, grep("a"), grep("b"), grep("c"), grep("d"), grep("e"), modeltest.Say("Done."), grep("f"), modeltest.Say("Done."), grep("g"))
	c := w.open("")
	c.can(c.Step(chat.Input{Text: "look around"}))
	c.heldAfter(w, 1)
	c.enter("and mind the tests")
	c.can(c.Step(chat.Input{}))
	c.heldAfter(w, 2)
	contains(t, w.model.Requests()[1].Last(), "mind the tests")

	c.Stop()
	next[event.Done](c, "interrupted")
	if state := c.idle(); state.Held || state.Stepping {
		t.Errorf("%+v", state)
	}
	c.can(c.Step(chat.Input{}))
	c.heldAfter(w, 3)
	c.can(c.Run())
	next[event.Done](c, "completed")
	c.idle()
	if c.Step(chat.Input{}) == nil || c.Run() == nil {
		t.Error("a finished task went on")
	}
	c.task("once more")
	c.can(c.Step(chat.Input{Text: "and again"}))
	c.heldAfter(w, 9)
	c.close()
	contains(t, w.journals(), `"status":"interrupted"`)
}

func TestARunningTaskIsPausedAndEdited(t *testing.T) {
	arrived, paused := make(chan struct{}), make(chan struct{})
	first := grep("a")
	first.Before = func() { close(arrived); <-paused }
	w := newWorld(t, first, grep("b"), modeltest.Say("Noted."), modeltest.Say("As before."))
	c := w.open("")
	c.enter("look around")
	<-arrived
	edit := debug.EditedRequest{Through: 2, Messages: []debug.EditedMessage{{Index: new(0), Text: new("Always use tabs")}, {Role: "user", Text: new("Never use spaces")}}}
	running := c.RunEdited(edit, true)
	c.can(c.Step(chat.Input{}))
	close(paused)
	c.heldAfter(w, 1)
	if running == nil || c.RunEdited(debug.EditedRequest{Through: 2}, true) == nil || !c.State().Held {
		t.Fatal("an edit was taken that should not be")
	}

	c.can(c.RunEdited(edit, true))
	next[event.Said](c, "Always use tabs")
	if q := c.answer("Allow the call grep b?", command.Answer{Value: chat.Once}); len(q.Choices) != 2 {
		t.Errorf("%+v", q.Choices)
	}
	c.heldAfter(w, 2)
	c.can(c.Run())
	next[event.Done](c, "completed")
	c.idle()

	c.can(c.GoTo(5))
	next[event.Said](c, "look around")
	c.idle()
	c.can(c.Run())
	next[event.Done](c, "As before.")
	c.close()
	for _, request := range w.model.Requests()[3:] {
		lacks(t, string(request.Body), "use tabs", "use spaces")
	}
}
