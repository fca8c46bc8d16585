package main

import (
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/browsertest"
)

func TestServedRelations(t *testing.T) {
	s := newServed(t).start()
	s.gives("search", `{"query": "who calls Backoff"}`, "retry.go:8  send (caller)", "!may be more")
	s.gives("search", `{"query": "who calls Backoff", "limit": 1}`, "may be more")
	s.gives("symbol", `{"name": "Backoff", "show": "callers", "depth": 2}`, "1 caller:\nretry.go:8  send: ")
	s.gives("symbol", `{"name": "send", "show": "callees"}`, "retry.go:4  Backoff: ")
	s.gives("symbol", `{"name": "send", "show": "subtypes"}`, "No subtypes found.")
	s.gives("symbol", `{"name": "Missing", "show": "callers"}`, "No code defines")
	s.refuses("symbol", `{"name": "send", "show": "friends"}`, "show must be")
	s.refuses("symbol", `{"name": "send", "show": "callers", "depth": 11}`, "depth must be from 1 to 10")
}

func TestWebSearchGivesCallers(t *testing.T) {
	p := newChatProject(t)
	p.write("main.py", "from greet import greet\n\ndef main():\n    greet('a')\n")
	page := browsertest.Open(t, p.serve())
	page.WaitFor(".talk textarea")
	page.Press("Alt+2")
	page.Type(".search [name=q]", "who calls greet")
	page.WaitText("Why it is a caller")
	if got := page.Text(".s-code"); !strings.Contains(got, "greet('a')") {
		t.Errorf("the caller's line is %q", got)
	}
}
