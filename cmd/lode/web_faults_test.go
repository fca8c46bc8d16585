package main

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/internal/report/inspect"
	"github.com/lode/lode/internal/testkit/browsertest"
	mt "github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// withVision lets the scripted model see images, and returns the home that says so.
func (p *chatProject) withVision() (home string) {
	home = p.TempDir()
	testenv.Write(p.T, home, map[string]string{
		"config.toml": fmt.Sprintf("[profiles.openai]\nbase_url = %q\nmodels.scripted.vision = true\n", p.model.URL),
	})
	p.env = append(p.env, "LODE_HOME="+home)
	return home
}

// attach drops a file, and waits for its chip.
func (p workPage) attach(name, mediaType string, data []byte) {
	p.t.Helper()
	p.give("drop", name, mediaType, data)
	p.awaitChip(name)
}

func (p workPage) awaitChip(name string) {
	p.t.Helper()
	p.WaitFor(fmt.Sprintf(`.chip [aria-label="Remove %s"]`, name))
}

func TestPageKeepsAMessageAndItsAttachmentsTogether(t *testing.T) {
	first, release := held(t, mt.Use("read", `{"path":"greet.py"}`))
	p := newChatProject(t, first, mt.Say("I see it."), mt.Say("Read again."))
	p.withVision()
	page := openWorkPage(t, p.serve())
	picture, big := testenv.PNG(8, 8), []byte(strings.Repeat("many words\n", 30000))

	page.Type(pageField, "look at @greet.py")
	page.WaitFor(".composer [role=option]")
	page.Press("Enter")
	page.WaitText("Waiting for the model")

	// One message steers with an image and a file. The next is too long to, and comes back as it was.
	page.attach("shot.png", "image/png", picture)
	page.attach("notes.txt", "text/plain", []byte("café notes\n"))
	page.send("like this")
	page.attach("big.txt", "text/plain", big)
	page.send("and read this")
	page.Wait(`document.querySelectorAll(".waiting > *").length === 2`)
	release()
	page.awaitEnds(1)
	body := string(p.model.Requests()[1].Body)
	onceInOrder(t, body, "like this", "café notes", base64.StdEncoding.EncodeToString(picture))
	page.awaitDraft("and read this")
	page.awaitChip("big.txt")
	page.Reload()
	page.Wait(`document.querySelector(".said img")?.naturalWidth === 8`)
	page.ClickText(".said summary", "notes.txt")
	page.WaitText("café notes")
	onceInOrder(t, page.Text(".feed"), "like this", "café notes", "joins the task", "I see it.")
	page.Shots("steered")

	// It is too long for a task of its own as well.
	page.Click("[aria-label=Send]")
	page.awaitEnds(2)
	page.awaitDraft("and read this")
	page.awaitChip("big.txt")
	page.Click(`[aria-label="Remove big.txt"]`)
	page.Type(pageField, "")
	page.Press("Control+a", "Backspace")

	// An archived session can be read, and restored from there.
	tool := func(label string) {
		t.Helper()
		page.Eval(`document.querySelector(".sessions a").focus()`)
		page.Click(`.sessions [aria-label=` + label + `]`)
	}
	tool("Archive")
	page.WaitText("No sessions yet.")
	page.Click(`[aria-label="Show archived sessions"]`)
	page.Expect("status of 409")
	page.Click(".sessions a")
	page.WaitText("This session is archived")
	onceInOrder(t, page.Text(".reader"), "look at @greet.py", "like this", "I see it.")
	page.Shots("archived")
	page.ClickText(".reader button", "Restore")
	page.awaitEnds(1)
	page.WaitText("Nothing is archived.")
	page.Click(`[aria-label="Show archived sessions"]`)
	page.WaitFor(".sessions a")

	// Going back to a message gives its attachments back too.
	tool("Branches")
	page.Click(".branch > .row:last-child button")
	page.awaitDraft("like this")
	page.awaitChip("image")
	page.awaitChip("notes.txt")
	page.Click("[aria-label=Send]")
	page.WaitText("Read again.")
	onceInOrder(t, string(p.model.Requests()[2].Body), "like this", "café notes", base64.StdEncoding.EncodeToString(picture))
}

func TestPageDiscardsARefusedPlanEditAndConfirmsCancel(t *testing.T) {
	const text = "# Greet warmly\n\n## Milestone 1: Change the word\nAcceptance:\n- it welcomes\nCheck: `grep -q Welcome greet.py`\n"
	p := newChatProject(t, mt.Say(text))
	page := openWorkPage(t, p.serve())
	edit := func(begins string) {
		t.Helper()
		page.WaitGone(".question")
		page.ClickText(".plan-bar button", "Edit")
		page.Wait(fmt.Sprintf(`document.querySelector(".question textarea")?.value.startsWith(%q)`, begins))
	}
	page.send("/plan greet better")
	edit("# Greet warmly")
	page.Press("Control+a")
	page.Type(".question textarea", "no plan at all")
	page.Press("Control+Enter")
	page.WaitText("not a plan yet")
	for _, choice := range []string{"Keep it", "Discard it"} {
		edit("no plan at all")
		page.ClickText(".question button", "Discard changes")
		page.ClickText(".question [role=option]", choice)
	}
	edit("# Greet warmly")
	page.ClickText(".question button", "Discard changes")

	page.ClickText(".plan-bar button", "Cancel")
	page.WaitText("Cancel the plan?")
	page.Shots("plan-cancel")
	page.Press("Enter") // a hasty one keeps it
	page.WaitGone(".question")
	page.ClickText(".plan-bar button", "Cancel")
	page.ClickText(".question [role=option]", "Cancel it")
	page.WaitText("The plan is cancelled.")
}

func TestWebDebuggerAccountsForEachRequestAndBranch(t *testing.T) {
	never, _ := held(t, mt.Say("too late"))
	p := newChatProject(t, never, mt.Say(strings.Repeat("Long words here. ", 600)), mt.Say("Two."), mt.Say("Done: greeted."),
		mt.Use("bash", `{"command":"ls"}`), mt.Say("Briefly."), mt.Say("Waved."))
	server := p.serve("--retrieval", "off")
	d := debugger{browsertest.Open(t, server), p}
	d.ClickText(".tabs > *", "Debug")
	d.Type(".dbg-start textarea", "greet me")
	d.Press("Enter")
	d.heldAfter(0)
	d.requests(0)

	d.act("step")
	eventually(t, "the request", func() bool { return len(p.model.Requests()) == 1 })
	d.act("stop")
	d.shows(`.dbg-row[data-name="Round 1"] .badge`, "stopped")
	d.act("run")
	d.shows(".dbg-status", "No task is running")
	d.Type(".dbg-start textarea", "once more")
	d.Press("Enter")
	d.heldAfter(0)
	d.act("run")
	d.shows(".dbg-tree", "Two.")
	d.shows(".dbg-status", "No task is running")

	d.tab("context")
	d.act("compact")
	d.shows(".dbg-dock", "Compacted from")
	d.shows(`[aria-label="Summaries"]`, "Done: greeted.")
	d.Shots("debug-compacted")
	d.tab("trace")
	d.shows(`.dbg-row[aria-level="2"]`, "the request for a summary")
	d.round(1)
	d.tab("reply")
	d.shows(".dbg-panel", "You stopped this request.")
	d.Shots("debug-stopped")
	var trace inspect.Trace
	session := d.Eval(`new URLSearchParams(location.hash.slice(1)).get("session")`).(string)
	server.Call("GET /sessions/"+session+"/trace", nil, &trace)
	stopped, answered, last := trace.Turns[0].Rounds[0].Usage, trace.Turns[0].Rounds[1].Usage, trace.Turns[1]
	if !stopped.Estimated || stopped.Input < answered.Input/2 || stopped.Input > 2*answered.Input {
		t.Errorf("the stopped request used %+v, and the same one answered %+v", stopped, answered)
	}
	summary := trace.Asides[slices.IndexFunc(trace.Asides, func(e inspect.Event) bool { return e.Usage.Input > 0 })]
	if last.Usage.Output != answered.Output || trace.Usage.Input != trace.Turns[0].Usage.Input+last.Usage.Input+summary.Usage.Input {
		t.Errorf("the summary is not counted once, and by itself: %+v", trace)
	}

	// Two edits of the first request, each on a branch that is named for it.
	d.act("edit")
	d.ClickText(".dbg-editor summary", "system")
	d.Type(`[aria-label="System prompt"]`, "")
	d.Press("Control+End")
	d.Type(`[aria-label="System prompt"]`, "\nBe brief.")
	d.act("run-edit")
	d.shows(".dbg .question h3", "Run this command?")
	d.shows(".dbg .question .asked", "ls")
	d.allow()
	d.shows(".dbg-tree", "Briefly.")
	d.shows(".dbg-status", "No task is running")
	d.round(1)
	d.tab("changes")
	d.shows(".dbg-panel .m-added", "Be brief.")
	d.Shots("debug-system-diff")
	d.act("edit")
	d.Press("Control+a")
	d.Type(editedMessage(1, "textarea"), "wave to me")
	d.act("run-edit")
	d.shows(".dbg-tree", "Waved.")
	titles := []string{"once more", "Edited: Be brief.", "Edited: wave to me"}
	d.shows(".dbg-branches option", titles[2])
	onceInOrder(t, d.Text(".dbg-branches select"), titles...)
	d.shows(".limb", titles[2])
	onceInOrder(t, d.Text(".sessions"), titles...)

	d.tab("context")
	d.shows(".dbg-budget", "The next request takes")
	d.Type(".dbg-branches select", "")
	d.Press("Home")
	d.shows(".dbg-budget", "on this other branch")
	d.shows(".dbg-branches", "The conversation is on another branch.")
	d.WaitGone(`[data-action="compact"]`)
	d.Shots("debug-other-context")
}

func TestWebTraceKeepsLearningOutOfTheRounds(t *testing.T) {
	p := newChatProject(t, mt.Say("I will."), mt.Say("{}"))
	run := p.command("run", "--yes", "From now on, always store money as integer cents.")
	run.Args = append(run.Args, "--remember")
	if out, err := run.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var trace inspect.Trace
	p.serve().Call("GET /sessions/"+strings.TrimSuffix(filepath.Base(p.journals()[0]), ".jsonl")+"/trace", nil, &trace)
	if len(trace.Asides) != 1 || trace.Asides[0].Status != "remember" || trace.Asides[0].Usage.Input == 0 ||
		trace.Usage.Input != trace.Turns[0].Rounds[0].Usage.Input+trace.Asides[0].Usage.Input {
		t.Errorf("%+v", trace)
	}
}
