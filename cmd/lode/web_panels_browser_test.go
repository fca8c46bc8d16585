package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
)

// staysText waits until the element of selector shows panelMarkup as it is written.
func staysText(t *testing.T, page *browsertest.Page, selector string) {
	t.Helper()
	page.Wait(fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, panelMarkup))
	if page.Eval(`Boolean(window.ran || document.querySelector("main img, main script"))`) != false {
		t.Errorf("markup in %s was obeyed", selector)
	}
}

func TestWebWorkbenchInTheBrowser(t *testing.T) {
	last, release := held(t, modeltest.Say("Done. See greet.py:1, `a/b.c`, `x.py` and (d/é.go:3-4), but not `user.name`, Node.js, example.com:80 or `f.go()`."))
	p := newChatProject(t, editGreeting, last, modeltest.Say("It says hello, on the side."))
	p.write("blob", "\x00\x01\x02")
	page := browsertest.Open(t, p.serve("-y"))
	page.WaitFor(".talk textarea")
	page.Press("Alt+w")
	page.WaitText("No task of this session has changed a file")
	page.Type(".talk textarea", "greet warmly")
	page.Press("Enter")
	staysText(t, page, "#bench-changes .m-added")
	page.WaitFor("#bench-changes .toolbar button:disabled")

	panelChat{chatProject: p}.until("the second request", func() bool { return len(p.model.Requests()) == 2 })
	page.Click("#bench-tab-side")
	page.Type("#bench-side textarea", "what does it say?")
	page.Press("Enter")
	page.WaitText("It says hello, on the side.")
	page.Reload()
	page.WaitText("It says hello, on the side.")
	page.Shots("bench-side")
	if strings.Contains(page.Text(".talk"), "on the side") {
		t.Error("the side conversation shows in the main one")
	}
	release()
	page.ClickText(".talk .reply button", "greet.py:1")
	page.Wait(`document.querySelector("#bench-file .b-marked")?.innerText.includes("def greet")`)
	if links := page.Text(".talk .reply button"); links != "greet.py:1\na/b.c\nx.py\nd/é.go:3-4" {
		t.Errorf("the reply links %q", links)
	}

	page.Click("#bench-tab-changes")
	page.Click(`[aria-label="Open greet.py"]`)
	staysText(t, page, "#bench-file .b-marked")
	for path, says := range map[string]string{"blob": "is a binary file", "../x": "outside the project"} {
		page.Expect("status of 400")
		page.Eval(`document.querySelector("#bench-file input").select()`)
		page.Type("#bench-file input", path)
		page.Press("Enter")
		page.WaitText(says)
	}

	edited, _ := os.ReadFile(filepath.Join(p.dir, "greet.py"))
	p.write("greet.py", "def greet(name):\n    return 'Mine'\n")
	page.Eval(`document.querySelector("#bench-tab-file").focus()`)
	page.Press("ArrowLeft")
	undo := func(outcome string) {
		page.Click("#bench-changes .toolbar button")
		page.ClickText("dialog button", "Undo the changes")
		page.WaitText(outcome)
	}
	undo("Nothing was undone")
	page.Shots("bench-conflict")
	p.write("greet.py", string(edited))
	undo("greet.py: restored")
	page.ClickText(".b-outcome button", "Redo")
	page.WaitText("Redid")
	page.WaitGone("#bench-changes .badge.warn")
	undo("Undid “")
	if page.WaitFor("#bench-changes .badge.warn"); !p.holds("greet.py", "'Hello '") {
		t.Error("the file was not restored")
	}
}

func TestWebSearchInTheBrowser(t *testing.T) {
	p := newChatProject(t)
	p.write("page.go", "package page\n\n// greet "+panelMarkup+"\nvar x = 1\n")
	page := browsertest.Open(t, p.serve())
	page.WaitFor(".talk textarea")
	page.Press("Alt+2")
	page.Type(".search [name=q]", "g")
	page.Press("r", "e", "e", "t")
	page.WaitText("2 results")
	page.WaitText("defining what the query names")
	if got := page.Text(`[role=option][aria-selected=true] mark`); got != "greet" {
		t.Errorf("the marked words are %q", got)
	}
	page.Press("ArrowDown")
	staysText(t, page, ".s-code")
	page.WaitText("Why it is number 2")
	page.WaitText("The file stands out for the exact name")
	page.WaitText("Below number 1, whose file gains more from")
	page.Shots("search")
	page.Press("Enter")
	staysText(t, page, "#bench-file .b-code")

	page.Type(".search [name=langs]", "python")
	page.WaitText("1 result in")
	page.Reload()
	page.WaitText("1 result in")
	page.Click(".search [name=q]")
	page.Press("Shift+Enter")
	page.Wait(`document.activeElement.value.trim() === "@greet.py:1-2"`)
}

// lengthen adds requests to a journal, some of them subagents', summaries, estimated or without a price.
func lengthen(t *testing.T, path string, requests int) {
	tree, err := session.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path) // it has just been read
	for i := range requests {
		input := 1500 + 60*(i%250)
		usage := llm.Usage{Input: input, Cached: input * min(i%250, 8) / 10, Output: 100 + 7*(i%90), Cost: float64(input) / 1e6, Estimated: i%400 == 7}
		e := session.Entry{ID: len(tree) + i + 1, Parent: len(tree) + i, Time: tree[0].Time, Kind: session.Reply}
		if i%250 == 249 {
			e.Kind, e.Step = session.Aside, session.Summarise
		} else if i%100 > 94 {
			e.Kind, e.Step, e.Subagent, usage.Cost, usage.Unpriced = session.Aside, session.Delegate, "a", 0, true
		}
		e.Reply = &llm.Reply{Message: llm.Message{Role: "assistant"}, Usage: usage}
		line, _ := json.Marshal(e) // of plain values
		data = append(append(data, line...), '\n')
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestWebUsageInTheBrowser(t *testing.T) {
	p := newChatProject(t, editGreeting, modeltest.Use("bash", `{"command":"cat greet.py"}`), modeltest.Say("Done."), modeltest.Say("Long."))
	server := p.serve("-y")
	page := browsertest.Open(t, server)
	page.Type(".talk textarea", panelMarkup)
	page.Press("Enter", "Alt+3")
	page.WaitText("completed")
	staysText(t, page, ".u-table")
	page.ClickText("summary", "Each request")
	rows := func(n int) {
		page.Wait(fmt.Sprintf(`document.querySelectorAll('[aria-label$="each request"] tbody tr').length === %d`, n))
	}
	rows(3)
	page.Eval(`document.querySelector(".u-charts").focus()`)
	page.Press("End", "ArrowLeft")
	page.WaitText("Request 2 · Act")
	page.Shots("usage-3")

	var start struct{ Session, Journal string }
	out, err := p.command("run", "--json", "-y", "a long task").Output()
	if first, _, _ := strings.Cut(string(out), "\n"); err != nil || json.Unmarshal([]byte(first), &start) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	lengthen(t, start.Journal, 999)
	page.Go("/#view=usage&session=" + start.Session)
	page.WaitText("no price for 48 of 1,000")
	if lanes := page.Text(".u-lane-name"); lanes != "subagent\nsummary\nestimated\nno price" {
		t.Errorf("the requests are marked as %q", lanes)
	}
	page.Shots("usage-1000")
	page.ClickText("summary", "Each request")
	rows(1000)
}
