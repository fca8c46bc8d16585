package chat_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestApprovals(t *testing.T) {
	touch := modeltest.Use("bash", `{"command": "echo x >> marks"}`)
	w := newWorld(t, edit("hello", "yo"), edit("hello", "hi"), edit("hi", "hey"), edit("hey", "ho"), touch, touch, modeltest.Say("Done."))
	c := w.open("")
	c.enter("change the greeting")
	next[event.Said](c, "change the greeting")
	next[event.Retrieved](c, "greet.go")
	q := c.answer("Change greet.go?", command.Answer{Text: "too casual"})
	contains(t, q.Approval.Diff, `+func Greet() string { return "yo" }`)
	if next[chat.Settled](c).ID != q.ID || c.Answer(q.ID, command.Answer{Value: chat.Once}) == nil {
		t.Error("the question stayed open")
	}
	q = next[command.Question](c)
	if c.Answer(q.ID, command.Answer{Value: "maybe"}) == nil || c.Answer(q.ID, command.Answer{Value: chat.Once}) != nil {
		t.Fatal("only a choice is to be taken")
	}
	c.answer("Change", command.Answer{Value: chat.Always})
	c.answer("Run this command?", command.Answer{Value: chat.Always})
	next[event.Done](c, `"completed"`)
	if state := c.idle(); state.Mode != approve.AcceptEdits || state.Sandbox != "none" || state.Used == 0 || state.Window != 16000 {
		t.Errorf("state: %+v", state)
	}
	contains(t, w.model.Requests()[1].Last(), "too casual")
	contains(t, w.read("greet.go")+w.read("marks"), `"ho"`, "x\nx\n")
}

func TestSteeringAndFollowUps(t *testing.T) {
	w := newWorld(t, edit("hello", "hi"), modeltest.Say("One."), modeltest.Say("Two."), modeltest.Say("Three."))
	testenv.Write(t, w.home, map[string]string{"commands/tidy.md": "Tidy up $ARGUMENTS."})
	c := w.open("")
	c.enter("first")
	q := next[command.Question](c)
	c.enter("be brief")
	if err := errors.Join(c.Submit(chat.Input{Text: "second", FollowUp: true}), c.Submit(chat.Input{Text: "/tidy greet.go"})); err != nil {
		t.Fatal(err)
	}
	if waiting := c.State().Waiting; !slices.Equal(waiting, []string{"be brief", "second", "/tidy greet.go"}) {
		t.Errorf("waiting: %q", waiting)
	}
	c.refused("/undo", "running task")
	c.refused("!ls", "wait")
	c.enter("/context")
	next[command.Output](c, "Retrieved code")
	if err := c.Answer(q.ID, command.Answer{Value: chat.Once}); err != nil {
		t.Fatal(err)
	}
	next[event.Steered](c, "be brief")
	next[event.Done](c, "One.")
	next[event.Said](c, "second")
	next[event.Done](c, "Two.")
	next[event.Said](c, "/tidy greet.go")
	next[event.Done](c, "Three.")
	if state := c.idle(); state.Waiting != nil || strings.Count(c.log(), "\nuser ") != 3 {
		t.Errorf("%s", c.log())
	}
	contains(t, w.model.Requests()[3].Last(), "Tidy up greet.go.")
}

func TestStopGivesMessagesBackAndTheTaskCanGoOnAfterAResume(t *testing.T) {
	w := newWorld(t, edit("hello", "hi"), modeltest.Say("Finished."))
	c := w.open("")
	c.enter("first")
	q := next[command.Question](c)
	c.enter("steer")
	if err := c.Submit(chat.Input{Text: "look", Images: []llm.Image{{}}}); err != nil {
		t.Fatal(err)
	}
	c.Stop()
	if next[chat.Settled](c).ID != q.ID {
		t.Error("another question was settled")
	}
	next[event.Done](c, `"interrupted"`)
	if draft := next[command.Request](c); draft.Action != command.Draft || draft.Text != "steer\n\nlook" || len(draft.Images) != 1 {
		t.Errorf("draft: %+v", draft)
	}
	before := c.idle()
	c.close()
	if err := c.Submit(chat.Input{Text: "more"}); !errors.Is(err, chat.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}

	c = w.open(before.Session[:5])
	next[chat.Began](c, before.Session)
	next[event.Said](c, "first")
	next[command.Output](c, "unfinished", "/continue")
	if state := c.State(); state.Usage != before.Usage || state.Usage.Cost == 0 || state.Waiting != nil {
		t.Errorf("state: %+v, and before %+v", state, before)
	}
	if done := c.task("/continue"); done.Answer != "Finished." || w.read("greet.go") != greeting {
		t.Errorf("%+v", done)
	}
	c.command("/continue", "nothing to go on with")
}

func TestAMessageRightAfterStopIsANewTask(t *testing.T) {
	c := newWorld(t, edit("hello", "hi"), modeltest.Say("Fine.")).open("")
	c.enter("first")
	next[command.Question](c)
	c.Stop()
	c.enter("instead")
	next[event.Done](c, `"interrupted"`)
	next[event.Said](c, "instead")
	next[event.Done](c, "Fine.")
	lacks(t, c.log(), `"draft"`)
}

type deferring struct{}

func (deferring) Approve(context.Context, approve.Request) (approve.Decision, error) {
	return approve.Decision{}, approve.ErrDeferred
}

func TestADeferredApprovalIsAskedAfterAResume(t *testing.T) {
	w := newWorld(t, edit("hello", "hi"), modeltest.Say("Done."))
	conversation, err := app.Launcher(launch).Open(t.Context(), app.Launch{Dir: w.root, Approver: deferring{}})
	if err != nil {
		t.Fatal(err)
	}
	done, _ := conversation.Do(t.Context(), app.Task(loop.Task{Text: "change it"}))
	conversation.Close()
	c := w.open(done.Session)
	next[command.Output](c, "waits for an approval")
	c.enter("/continue")
	c.answer("Change greet.go?", command.Answer{Value: chat.Once})
	next[event.Done](c, `"completed"`)
	contains(t, w.read("greet.go"), `"hi"`)
}

func TestUsageHasSubagents(t *testing.T) {
	w := newWorld(t, modeltest.Use("task", `{"kind": "explore", "prompt": "find the greeting"}`), modeltest.Say("It is in greet.go."), modeltest.Say("Found."))
	c := w.open("")
	c.command("/subagents", "None has run", "explore")
	c.task("where is it?")
	input := 0
	for _, request := range w.model.Requests() {
		input += len(request.Body) / 4
	}
	if usage := c.State().Usage; usage.Input != input || usage.Output != 30 {
		t.Errorf("%+v, want %d in and 30 out", usage, input)
	}
	id := c.command("/subagents", "find the greeting", "completed").Rows[0][0]
	c.command("/subagents "+id, "It is in greet.go.")
	c.command("/subagents stop", "No subagent is running")
	c.command("/session", "1 task, 3 requests", "about $")
}

func TestOnlyAChatThatBeganInBypassCyclesIntoIt(t *testing.T) {
	cycle := func(c *client) (modes string) {
		for range 4 {
			c.CycleMode()
			modes += " " + string(c.State().Mode)
		}
		return modes
	}
	w := newWorld(t)
	c := w.open("")
	c.enter("/permissions bypass")
	c.answer("NO sandbox", command.Answer{Value: "yes"})
	next[command.Output](c, "Mode bypass")
	if got := cycle(c); got != " default accept-edits plan default" {
		t.Error(got)
	}
	w.configure(`permission = "bypass"`)
	c = w.open("")
	next[chat.State](c, "test:a")
	if got := cycle(c); got != " default accept-edits plan bypass" {
		t.Error(got)
	}
}

func TestAModeThatIsChosenWhileOpeningHolds(t *testing.T) {
	w := newWorld(t, edit("hello", "hi"), modeltest.Say("Done."))
	c := w.open("")
	c.CycleMode()
	c.task("change it")
	contains(t, w.read("greet.go"), `"hi"`)
}

func TestOpeningAndQuittingLeavesNoSession(t *testing.T) {
	w := newWorld(t)
	w.open("").close()
	c := w.open("")
	c.CycleMode()
	c.command("/model test:b", "Using test:b")
	c.enter("/new")
	next[chat.Began](c)
	if state := c.idle(); state.Model != "test:b" || state.Mode != approve.AcceptEdits {
		t.Errorf("after /new: %+v", state)
	}
	c.close()
	if journals := w.journals(); journals != "" {
		t.Error(journals)
	}
}

func TestAClientMayBlockAndCallBack(t *testing.T) {
	reached := make(chan struct{})
	first := edit("hello", "hi")
	first.Text, first.Before = strings.Repeat("word ", 500), func() { close(reached) }
	w := newWorld(t, first, modeltest.Say("Done."))
	opened, closed := make(chan *chat.Chat, 1), make(chan string)
	var c *chat.Chat
	var text string
	opened <- chat.Open(chat.Options{Launcher: launch, Dir: w.root, Emit: func(ev event.Event) {
		switch e := ev.(type) {
		case chat.State:
			if c == nil {
				c = <-opened
				_ = c.Submit(chat.Input{Text: "change it"})
				<-reached // the agent has gone on without the client
			}
		case event.Text:
			text += e.Text
			c.State()
		case command.Question:
			_ = c.Answer(e.ID, command.Answer{Value: chat.Once})
		case event.Done:
			c.Close(context.Background())
			closed <- text
		}
	}})
	select {
	case text := <-closed:
		if text != first.Text+"Done." {
			t.Errorf("the text came as %q", text)
		}
	case <-time.After(patience):
		t.Fatal("deadlock")
	}
}

func TestAMessageThatIsRefusedComesBack(t *testing.T) {
	c := newWorld(t).open("")
	c.refused(" \n", "empty")
	c.refused(strings.Repeat("x", chat.MaxInput+1), "4 MiB")
	long := strings.Repeat("word ", 20000) + "end"
	c.enter(long)
	next[event.Done](c, "task_too_long")
	if next[command.Request](c).Text != long {
		t.Error("the draft differs")
	}
}

func TestALackOfTrustIsMentionedOnce(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.root, map[string]string{".claude/commands/x.md": "x", ".claude/agents/y.md": "y", ".mcp.json": `{"mcpServers": {"z": {"command": "false"}}}`})
	c := w.open("")
	c.enter("/new")
	next[event.Notice](c, ".claude/commands", ".claude/agents", ".mcp.json")
	next[chat.Began](c)
	c.idle()
	if strings.Count(c.log(), "lode trust") != 1 {
		t.Error(c.log())
	}
	c.refused("/x", "not trusted")
	c.command("/mcp", `"z","untrusted"`)
}
