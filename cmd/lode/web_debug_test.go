package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/browsertest"
	mt "github.com/lode/lode/internal/testkit/modeltest"
)

// debugger is the page, in its Debug view.
type debugger struct {
	*browsertest.Page
	project *chatProject
}

// debug opens the project's session if it has one, and else a new chat.
func (p *chatProject) debug(args ...string) debugger {
	journals := p.journals() // before the page opens a chat, which has one too
	d := debugger{browsertest.Open(p.T, p.serve(args...)), p}
	if journals != nil {
		d.WaitFor(pageField) // by when the page has taken its token from the address
		d.Go("/#view=debug&session=" + strings.TrimSuffix(filepath.Base(journals[0]), ".jsonl"))
	} else {
		d.ClickText(".tabs > *", "Debug")
	}
	d.WaitFor(".dbg")
	return d
}

func (p *chatProject) journals() []string {
	paths, _ := filepath.Glob(filepath.Join(strings.TrimPrefix(p.env[0], "LODE_HOME="), "sessions", "*.jsonl")) // the pattern is valid
	return paths
}

func (p *chatProject) contents(path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		p.Fatal(err)
	}
	return data
}

// ran is `lode run --yes`, which must succeed.
func (p *chatProject) ran(args ...string) {
	p.Helper()
	if out, err := p.command(append([]string{"run", "--yes"}, args...)...).CombinedOutput(); err != nil {
		p.Fatalf("%v: %v\n%s", args, err, out)
	}
}

func (d debugger) act(action string) {
	d.project.Helper()
	d.Click(fmt.Sprintf(`.dbg [data-action=%q]:not([aria-disabled="true"])`, action))
}

func (d debugger) shows(selector, text string) {
	d.project.Helper()
	d.Wait(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))", selector, text))
}

func (d debugger) round(number int) {
	d.project.Helper()
	d.Click(fmt.Sprintf(`.dbg-row[data-name="Round %d"][aria-level="3"]`, number))
	d.shows(".dbg-head h2", fmt.Sprint("Round ", number))
}

func (d debugger) tab(id string) {
	d.project.Helper()
	d.Click(fmt.Sprintf(`.dbg [data-tab=%q]`, id))
}

// heldAfter waits for the task to hold, with the request that follows so many in view.
func (d debugger) heldAfter(requests int) {
	d.project.Helper()
	d.WaitFor(fmt.Sprintf(`.dbg-row[aria-selected="true"][data-name="Next"][aria-posinset="%d"]`, requests+1))
	d.shows(".dbg-status", "Held")
	d.shows(`.dbg-details[aria-busy="false"] h2`, "Next request")
}

func (d debugger) requests(want int) []mt.Request {
	d.project.Helper()
	got := d.project.model.Requests()
	if len(got) != want {
		d.project.Fatalf("the model got %d requests, want %d", len(got), want)
	}
	return got
}

func (d debugger) allow() {
	d.project.Helper()
	d.Click(`.dbg .question button[value="once"]:not([aria-disabled])`)
}

// editedMessage selects within a message of the editor.
func editedMessage(number int, selector string) string {
	return fmt.Sprintf(`.dbg-item[data-number="%d"] %s`, number, selector)
}

func TestWebDebuggerSteps(t *testing.T) {
	slow, release := held(t, mt.Use("grep", `{"pattern":"Howdy"}`))
	p := newChatProject(t,
		mt.Use("read", `{"path":"greet.py"}`),
		mt.Use("edit", `{"path":"greet.py","old_text":"Hello","new_text":"Howdy"}`),
		slow, mt.Say("It says Howdy now."))
	d := p.debug("--retrieval", "off")
	d.Type(".dbg-start textarea", "greet like a cowboy")
	d.Press("Enter")
	d.heldAfter(0)
	d.act("step")
	d.heldAfter(1)
	d.requests(1)
	d.shows(`.dbg-fold[data-since="new"]`, "return 'Hello '")
	d.Shots("debug-held")

	d.act("step")
	d.WaitFor(".dbg .question")
	d.Reload()
	d.shows(".dbg .question", "Howdy")
	d.Shots("debug-approval")
	d.allow()
	d.heldAfter(2)
	if d.requests(2); !p.holds("greet.py", "Howdy") {
		t.Error("the step's edit was not made")
	}

	d.act("run")
	d.shows(".dbg-status", "Running: waiting for the model")
	d.act("pause")
	d.shows(".dbg-status", "Stepping")
	release()
	d.heldAfter(3)
	d.act("stop")
	d.shows(".dbg-status", "unfinished")
	d.requests(3)
	d.act("run")
	d.shows(".dbg-status", "No task is running")
	d.shows(".dbg-head h2", "Round 4")

	// The keys of a tree, and the bytes of each round.
	d.Type(".dbg-tree", "")
	for _, request := range slices.Backward(d.requests(4)) {
		d.tab("bytes")
		d.shows(".dbg-panel", fmt.Sprintf("%x", sha256.Sum256(request.Body)))
		d.shows(".dbg-check", "Hash matches")
		if got := d.Eval(`document.querySelector(".dbg-wire").textContent`); got != string(request.Body) {
			t.Errorf("the page shows\n%s\nand the model got\n%s", got, request.Body)
		}
		d.Type(".dbg-tree", "")
		d.Press("ArrowUp")
	}
	d.Press("ArrowDown", "ArrowRight", "ArrowRight")
	d.shows(".dbg-details .dbg-block", "greet like a cowboy")
	d.Press("Home", "ArrowLeft")
	d.WaitGone(".dbg-row.turn")
}

func TestWebDebuggerRunsAnEditedRequest(t *testing.T) {
	p := newChatProject(t,
		mt.Use("read", `{"path":"greet.py"}`), mt.Say("It greets in English."),
		mt.Use("write", `{"path":"french.txt","content":"Bonjour\n"}`), mt.Say("Written in French."))
	p.ran("--retrieval", "off", "how does it greet?")
	journal := p.journals()[0]
	original := p.contents(journal)
	d := p.debug("--yes")
	d.round(2)
	d.act("edit")
	d.Press("Control+a")
	d.Type(editedMessage(3, "textarea"), "return 'Bonjour'")
	d.act("append")
	d.Type(editedMessage(4, "textarea"), "write that down")

	// Between a call and its result it cannot be sent, and neither that nor a reload loses it.
	d.Expect("status of 400")
	d.Click(editedMessage(4, `[data-action="up"]`))
	d.act("step-edit")
	d.shows(editedMessage(3, `[role="alert"]`), "Keep a call with its result")
	d.Shots("debug-edit")
	d.requests(2)
	d.Reload()
	d.Click(editedMessage(3, `[data-action="down"]`))
	d.Click(editedMessage(2, `[data-action="remove"]`))
	d.Wait(`document.querySelectorAll(".dbg-item.removed").length === 2`)
	d.Click(`.dbg-item.removed [data-action="remove"]`)
	d.act("step-edit")

	d.shows(".dbg .question", "french.txt")
	sent := d.requests(3)
	want := slices.Clone(sent[1].Messages)
	want[len(want)-1].Content = "return 'Bonjour'"
	if want = append(want, mt.Message{Role: "user", Content: "write that down"}); !slices.Equal(sent[2].Messages, want) {
		t.Errorf("the model got\n%+v\nwant\n%+v", sent[2].Messages, want)
	}
	if p.holds("french.txt", "Bonjour") {
		t.Error("the tool did not wait to be allowed")
	}
	d.allow()
	d.heldAfter(2)
	d.Shots("debug-branch")
	d.act("step")
	d.shows(".dbg-tree", "Written in French.")
	d.shows(".dbg-status", "No task is running")
	if d.requests(4); !p.holds("french.txt", "Bonjour") {
		t.Error("the tool did not run")
	}

	d.act("original")
	d.shows(".dbg-tree", "It greets in English.")
	d.round(2)
	d.tab("bytes")
	d.shows(".dbg-panel", fmt.Sprintf("%x", sha256.Sum256(sent[1].Body)))
	d.shows(".dbg-check", "Hash matches")
	folder := t.TempDir()
	downloaded := d.Rod.Browser().Timeout(time.Minute).WaitDownload(folder)
	d.act("download")
	if got, err := os.ReadFile(filepath.Join(folder, downloaded().GUID)); !bytes.Equal(got, sent[1].Body) {
		t.Errorf("the download is not what the model got: %v\n%s", err, got)
	}
	if !bytes.HasPrefix(p.contents(journal), original) {
		t.Error("the original entries have changed")
	}
}

func TestWebDebuggerMovesAndRemovesMessages(t *testing.T) {
	p := newChatProject(t, mt.Use("read", `{"path":"greet.py"}`), mt.Say("One."), mt.Say("Two."), mt.Say("Three."))
	p.ran("--retrieval", "off", "first")
	p.ran("--continue", "second")
	d := p.debug()
	d.round(3)
	d.act("edit")
	d.Click(editedMessage(5, `[data-action="up"]`))
	d.Press("Enter", "Enter", "Enter")                // second, first, call, result, One.
	d.Click(editedMessage(2, `[data-action="down"]`)) // the focus stays on the button
	d.Press("Enter", "Enter")
	d.Click(editedMessage(2, `[data-action="remove"]`))
	d.act("run-edit")
	d.shows(".dbg-tree", "Three.")
	sent := d.requests(4)
	was := sent[2].Messages
	if want := []mt.Message{was[0], was[5], was[4], was[1]}; !slices.Equal(sent[3].Messages, want) {
		t.Errorf("the model got\n%+v\nwant\n%+v", sent[3].Messages, want)
	}
}

func TestWebDebuggerEditsACallAndTheSystemPrompt(t *testing.T) {
	p := newChatProject(t, mt.Use("read", `{"path":"greet.py"}`), mt.Say("As it was."), mt.Say("As edited."))
	p.ran("--retrieval", "off", "read it")
	d := p.debug()
	d.shows(".dbg-head h2", "Round 2")
	original := d.Eval("location.href").(string)
	d.act("edit")
	retype := func(selector, text string) {
		t.Helper()
		d.Type(selector, "")
		d.Press("Control+a")
		d.Type(selector, text)
	}
	d.ClickText(".dbg-editor summary", "system")
	retype(`[aria-label="System prompt"]`, "Be brief.")
	d.Click(editedMessage(2, ".dbg-role"))
	retype(`[aria-label="Arguments"]`, `{"path":"other.py"}`)
	d.act("reset")
	d.ClickText(".dbg button", "Bring back my edits")
	d.act("close")
	d.ClickText(".dbg button", "Go on editing")
	d.Press("Control+Enter")
	d.shows(".dbg-tree", "As edited.")
	if sent := d.requests(3)[2]; sent.Messages[0].Content != "Be brief." || !bytes.Contains(sent.Body, []byte(`{\"path\":\"other.py\"}`)) {
		t.Errorf("the model got %s", sent.Body)
	}

	// A link to a round finds its branch. The entries are the start, the task, a reply, its result, and this reply.
	d.shows(".dbg-status", "No task is running")
	d.Go(original + "&debug.round=5")
	d.shows(`.dbg-row[aria-selected="true"]`, "As it was.")
	d.act("switch")
	d.shows(".dbg-branches option:checked", "Branch 1 (current")
	d.Type(".dbg-branches select", "")
	d.Press("ArrowDown")
	d.shows(".dbg-tree", "As edited.")
}

func TestWebDebuggerKeepsMarkupAsText(t *testing.T) {
	const markup = `</pre></textarea><img src=x onerror=window.ran=1><script>window.ran=1</script><b id=planted>`
	p := newChatProject(t, mt.Use("read", `{"path":"page.html"}`, markup, `{"a":"`+markup+`"}`), mt.Reply{Text: markup, Reasoning: markup})
	p.write("page.html", markup+"\nhidden:\U000e0041\n")
	p.ran(markup)
	d := p.debug()
	d.round(2)
	inert := func(selector string) {
		t.Helper()
		d.Eval(`document.querySelectorAll(".dbg details").forEach(card => card.open = true)`)
		d.shows(selector, "onerror=window.ran=1")
		if d.Eval(`window.ran ?? document.querySelector("#planted, .dbg img, .dbg script")?.outerHTML`) != nil {
			t.Errorf("markup came alive in %s", selector)
		}
	}
	inert(".dbg-tree")
	d.shows(".dbg-panel", `hidden:\u{e0041}`)
	for _, tab := range []string{"messages", "changes", "reply", "bytes"} {
		d.tab(tab)
		inert(".dbg-panel")
	}
	d.act("edit")
	d.Eval(`document.querySelectorAll(".dbg details").forEach(card => card.open = true)`)
	d.Wait(fmt.Sprintf(`document.querySelector(%q)?.value.includes(%q)`, editedMessage(1, "textarea"), markup))
	inert(".dbg-tree")
}

func TestWebDebuggerSaysWhenBytesDiffer(t *testing.T) {
	p := newChatProject(t, mt.Say("Hello."))
	p.ran("--retrieval", "off", "say hello")
	journal := p.journals()[0]
	other := bytes.ReplaceAll(p.contents(journal), []byte(`"text":"say hello"`), []byte(`"text":"say howdy"`))
	if err := os.WriteFile(journal, other, 0o600); err != nil {
		t.Fatal(err)
	}
	d := p.debug()
	d.tab("bytes")
	d.shows(".dbg-check", "Cannot be reproduced")
	d.Shots("debug-differs")
}
