package main

import (
	"testing"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestDeclinedTestsAreNotCompleted(t *testing.T) {
	t.Parallel()
	d := newSharedRepo(t, "none")
	testenv.Write(t, d.dir, map[string]string{"Makefile": "test:\n\ttrue\n"})
	server := modeltest.Serve(t.Cleanup, toolUse("write", "path", "new", "content", "x\n"), modeltest.Say("Done."))
	run := []string{"run", "--sandbox", "none", "--permission", "accept-edits", "--defer-approvals", "--base-url", server.URL}
	d.exits(3, d.lode(append(run, "work")...), "make test")
	d.exits(1, d.lode(append(run, "--continue", "--deny")...), "tests_not_run: the changes are made, but not tested: you declined$")
}

func TestGivingUpInWords(t *testing.T) {
	t.Parallel()
	d := newSharedRepo(t, "none")
	for _, c := range []struct {
		task, answer string
		gaveUp       bool
	}{
		{"port it to Rust", "Giving up: there is no compiler.", true},
		{"portiere es nach Rust", "**Giving up:** Es gibt keinen Compiler.", true},
		{"port it to Rust", "Sorry, I can’t do that without the schema.", true},
		{"can you fix the parser?", "I looked around. I was unable to find the parser.", true},
		{"fix the parser", "I give up.", true},
		{"is the parser used anywhere?", "I couldn't find a caller.", false},
		{"explain the parser", "I can't make sense of line 3, but the rest reads tokens.", false},
		{"can you explain the parser?", "I cannot open the grammar, but it reads tokens.", false},
		{"remove the unused imports", "I couldn't find any, so nothing has changed.", false},
		{"fix the parser", "It is right as it is. It reads tokens. I cannot improve on it.", false},
		{"translate 'ich kann nicht'", `It means "I cannot".`, false},
		{"describe the retry loop", "Giving up after three tries is what it does.", false},
	} {
		server := modeltest.Serve(t.Cleanup, modeltest.Say(c.answer))
		run := d.lode("run", "--yes", "--sandbox", "none", "--retrieval", "off", "--base-url", server.URL, c.task)
		if c.gaveUp {
			d.exits(1, run, `gave_up: the model gave up: \w`)
		} else {
			d.exits(0, run, "^Status: +completed")
		}
	}
}

func TestATaskThatWasGivenUpIsAskedAgain(t *testing.T) {
	t.Parallel()
	d := newSharedRepo(t, "none")
	server := modeltest.Serve(t.Cleanup, modeltest.Say("Giving up: no schema."), modeltest.Say("It was there already."))
	run := []string{"run", "--yes", "--sandbox", "none", "--base-url", server.URL}
	d.exits(1, d.lode(append(run, "add the table")...), "gave_up")
	d.exits(0, d.lode(append(run, "--continue")...), "It was there already")
}
