package chat_test

import (
	"strings"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestWhatIsACommand(t *testing.T) {
	messages := []string{"/etc/hosts is wrong", "/tmp is full", "/usr", "/users returns 500"}
	w := newWorld(t, modeltest.Say("a"), modeltest.Say("b"), modeltest.Say("c"), modeltest.Say("d"))
	testenv.Write(t, w.home, map[string]string{"commands/release.md": "Release it.", "commands/undo.md": "Shadowed."})
	c := w.open("")
	for text, want := range map[string]string{
		"/mdoel test:b": "/model?", "/udno": "/undo?", "/perm": "/permissions?", "/relaese": "/release?",
		"/xyzzy": "/help lists", "/undo it": "takes no text", "!": "name a command",
	} {
		c.refused(text, want)
	}
	for i, text := range messages {
		c.task(text)
		contains(t, w.model.Requests()[i].Last(), text)
	}
	c.command("/skills", "/release", "/undo is lode's own")
	c.enter("/HELP")
	next[command.Output](c, "/plans [show|edit|run|cancel] [ID]")
	lacks(t, shown(next[command.Output](c, "Your templates", "/release")), "/quit")
	help := c.log()
	for _, command := range c.Commands() {
		contains(t, help, `"/`+command.Name)
	}
	c.enter("/hotkeys")
	next[command.Request](c, "hotkeys")
	c.enter("/exit")
	next[command.Request](c, "quit")
}

func TestDiffUndoAndTree(t *testing.T) {
	w := newWorld(t, edit("hello", "hi"), modeltest.Say("One."), edit("hi", "hey"), modeltest.Say("Two."))
	w.configure(`permission = "accept-edits"`)
	c := w.open("")
	c.command("/undo", "nothing to undo")
	c.command("/redo", "nothing to redo")
	c.command("/tree", "no message")
	c.task("first change")
	c.task("second change")
	contains(t, c.command("/diff", "second change").Diff, `-func Greet() string { return "hi" }`)

	c.enter("/tree")
	c.pick("second change")
	c.pick("Restore")
	next[chat.Began](c)
	next[event.Done](c, "One.")
	next[command.Request](c, `"draft"`, "second change")
	contains(t, w.read("greet.go"), `"hi"`)

	c.enter("/tree")
	c.pick("After: second change")
	c.pick("Restore")
	next[event.Done](c, "Two.")
	c.idle()
	contains(t, w.read("greet.go"), `"hey"`)

	c.command("/undo", "greet.go")
	c.command("/redo", "greet.go", "Redid")
	c.command("/undo", "greet.go")
	contains(t, w.read("greet.go"), `"hi"`)
}

func TestSessions(t *testing.T) {
	w := newWorld(t, modeltest.Say("The first answer."), modeltest.Say("Other."))
	c := w.open("nosuch")
	next[command.Output](c, "nosuch", "new session", `"failed":true`)
	c.command("/resume", "no other session")
	first := c.task("the first").Session
	c.command("/model test:b", "32,000")
	c.enter("/clear")
	next[chat.Began](c)
	if state := c.idle(); state.Session == first || state.Usage.Input != 0 {
		t.Errorf("after /new: %+v", state)
	}
	c.enter("/thinking")
	c.pick("low")
	next[chat.State](c, `"thinking":"low"`)
	c.command("/thinking lots", "use one of default, off")
	c.task("the second")
	c.command("/resume zzzz", `"failed":true`)
	c.enter("/resume")
	c.pick("the first")
	next[chat.Began](c, first)
	c.enter("/copy")
	next[command.Request](c, `"copy"`, "The first answer.")
	c.command("/compact", "too short")

	c.command("/export", "Saved")
	contains(t, w.read(w.home+"/exports/lode-"+first+".html"), "The first answer.")
	testenv.Write(t, w.root, map[string]string{"mine.jsonl": "mine"})
	c.enter("/export mine.jsonl")
	c.pick("Keep it")
	c.command("/export greet.go", "ends in .html")
	c.command("/export "+w.home+"/sessions/"+first+".jsonl", "cannot be written over")
	if w.read("mine.jsonl") != "mine" || w.read("greet.go") != greeting {
		t.Error("a file was written over")
	}
}

func TestCompact(t *testing.T) {
	long := strings.Repeat("The greeting is a plain word. ", 400)
	w := newWorld(t, modeltest.Say(long), modeltest.Say("## Done\nExplained that the greeting in greet.go is a plain word, which Greet returns. Nothing was changed.\n\n## Next\nTranslate it."))
	c := w.open("")
	c.task("explain the greeting")
	before := c.State()
	c.command("/compact translate next", "Compacted from", "Translate it.")
	if after := c.State(); after.Used >= before.Used || after.Usage.Input <= before.Usage.Input {
		t.Errorf("%+v, and before %+v", after, before)
	}
	contains(t, w.model.Requests()[1].Last(), "translate next")
}

func TestMemoryAndReports(t *testing.T) {
	w := newWorld(t)
	c := w.open("")
	c.enter("/memory add Indent with tabs")
	c.pick("this project")
	c.command("/memory", `"project","Indent with tabs"`)
	c.command("/memory off", "off in this project")
	c.enter("/memory forget")
	c.pick("Indent")
	c.command("/memory", "(off)", "Nothing is remembered")
	c.command("/settings", `["model","test:a","yours, line 2"]`)
	c.command("/mcp", "No MCP server")
	if report := shown(c.command("/doctor", `"model"`, "test:a", `"graded":true`)); strings.Count(report, `["ok","folders"`) != 1 {
		t.Error(report)
	}
	c.command("/plans", "no plan yet")
	c.command("/session", `["Cost","nothing"]`)
}

const planText = `# Greet warmly

Goal: say hi.

Files:
- greet.go

Risks:
- none

## Milestones

### 1. Change the word
Edit Greet.
Criteria:
- it says hi
Check: ` + "`grep -q hi greet.go`\n"

func TestPlans(t *testing.T) {
	w := newWorld(t, modeltest.Use("ask_user", `{"question": "Which word?", "options": ["hey", "hi"]}`), modeltest.Say(planText),
		modeltest.Say(strings.Replace(planText, "warmly", "briefly", 1)), edit("hello", "hi"), modeltest.Say("Done."), modeltest.Say(planText))
	w.configure(`permission = "bypass"`)
	c := w.open("")
	c.command("/run", "/plan TASK")
	c.enter("/plan greet better")
	c.pick("hi")
	next[command.Output](c, "/run starts it", "a message revises it")
	id := c.idle().Plan
	contains(t, w.model.Requests()[1].Last(), "hi")
	c.command("/plan another", "has a plan already")
	c.task("make it brief")
	c.command("/plan", "# Greet briefly")

	c.enter("/plans")
	c.pick("Greet briefly")
	c.pick("edit")
	c.answer("Plan", command.Answer{Text: "no plan"})
	next[command.Output](c, "/plans edit "+id, `"failed":true`)
	c.enter("/plans edit " + id)
	if q := c.answer("Plan", command.Answer{Text: strings.Replace(planText, "warmly", "by hand", 1)}); !strings.Contains(q.Text, "no plan") {
		t.Errorf("the refused edit is lost: %q", q.Text)
	}
	next[command.Output](c, "# Greet by hand")
	c.idle()
	if done := c.task("/plans run " + id); done.Status != event.Completed || c.State().Plan != "" {
		t.Errorf("%+v", done)
	}
	contains(t, w.read("greet.go"), `"hi"`)
	c.task("/plan again")
	c.enter("/cancel-plan")
	c.answer("Cancel the plan?", command.Answer{Value: "yes"})
	next[command.Output](c, "cancelled")
	lacks(t, c.log(), "`lode ")
}
