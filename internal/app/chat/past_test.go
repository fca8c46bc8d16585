package chat_test

import (
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/testkit/modeltest"
)

func TestUndoingAPlanGoesByMilestones(t *testing.T) {
	text := planText + "\n### 2. Change it again\nEdit Greet.\nCriteria:\n- it says hey\nCheck: `sh -c 'grep -q hey greet.go'`\n"
	w := newWorld(t, modeltest.Use("ask_user", `{"question": "Which?", "options": ["a", "b"]}`), modeltest.Say(text),
		edit("hello", "hi"), modeltest.Say("One."), edit("hi", "hey"), modeltest.Say("Two."), edit("hi", "hey"), modeltest.Say("Again."))
	w.configure(`permission = "accept-edits"`)
	c := w.open("")
	c.enter("/plan greet better")
	if q := c.answer("Which?", command.Answer{Value: "2"}); !q.Numbered {
		t.Errorf("%+v", q)
	}
	id := c.idle().Plan
	run := func() {
		c.enter("/run")
		c.answer("milestone's check", command.Answer{Value: chat.Once})
		next[event.Done](c, `"completed"`)
		c.idle()
		contains(t, w.read("greet.go"), `"hey"`)
	}
	run()
	c.command("/diff", "milestone 2", "earlier ones")
	c.command("/undo", "milestone 2 of the plan", "again takes back milestone 1", "open again", "bring it back: /redo")
	c.command("/plans show "+id, "(stopped)", `"done"`, "pending: its changes were undone")
	run()
	c.enter("/tree")
	lacks(t, shown(next[command.Question](c, "greet better")), "Answer 1")
}

func TestAResumedSessionLooksAsItDid(t *testing.T) {
	w := newWorld(t, modeltest.Use("task", `{"prompt": "find Greet"}`), modeltest.Use("read", `{"path": "greet.go"}`), modeltest.Say("In greet.go."),
		edit("hello", "hi"), modeltest.Say("Changed."))
	w.configure(`permission = "accept-edits"`)
	c := w.open("")
	c.enter("have Greet say hi")
	retrieved, subagent, done := next[event.Retrieved](c, `"symbol"`), next[event.Subagent](c, "ended"), next[event.Done](c, `"added":1`, "not_run")
	c.idle()
	c.command("/undo", "greet.go")
	c.close()

	c = w.open(done.Session)
	subagent.Journal, subagent.Activity, subagent.MaxTurns = "", "", 0
	live := shown([]any{retrieved.Places, subagent, done})
	if again := shown([]any{next[event.Retrieved](c).Places, next[event.Subagent](c, "ended"), next[event.Done](c)}); again != live {
		t.Errorf("live:\n%s\nreplayed:\n%s", live, again)
	}
	next[event.Notice](c, "undid", "greet.go")
}

func TestLeavingAnOldSessionAsksTheModelNothing(t *testing.T) {
	w := newWorld(t, modeltest.Say("Yes."))
	c := w.open("")
	id := c.task("Always use tabs").Session
	c.close()

	opened := make(chan struct{})
	learner := chat.Open(chat.Options{Dir: w.root, Session: id, Emit: func(ev event.Event) {
		if _, done := ev.(event.Done); done {
			close(opened)
		}
	}, Launcher: func(dir, journal string, notify func(string)) (app.Setup, error) {
		setup, err := launch(dir, journal, notify)
		setup.Agent.Remember = true
		return setup, err
	}})
	<-opened
	if learner.Close(t.Context()); len(w.model.Requests()) != 1 {
		t.Errorf("%d requests", len(w.model.Requests()))
	}
}

func TestAPanicIsReported(t *testing.T) {
	causes := make(chan any, 1)
	c := chat.Open(chat.Options{
		Dir: t.TempDir(), Panicked: func(cause any) { causes <- cause },
		Launcher: func(string, string, func(string)) (app.Setup, error) { panic("broken") },
	})
	defer c.Close(t.Context())
	if cause := <-causes; cause != "broken" {
		t.Error(cause)
	}
}
