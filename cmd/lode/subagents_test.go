package main

import (
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/modeltest"
)

func TestASubagentAsksOnTheTerminal(t *testing.T) {
	for _, flag := range []string{"--no-test", "--quiet"} {
		a := startAgentTerminal(t, flag,
			modeltest.Use("task", `{"kind":"general","prompt":"say hello"}`),
			modeltest.Use("write", `{"path":"hello.txt","content":"hello\n"}`),
			modeltest.Say("Written."), modeltest.Say("Done."))
		if shown := a.answer("Subagent 1 asks: Apply this change?", "y\n"); strings.Count(shown, "\n+hello\r\n") != 1 {
			t.Errorf("%s: the diff is not shown once:\n%s", flag, shown)
		}
		if code := a.exitCode(); code != 0 || !a.has("hello.txt") {
			t.Errorf("%s: exit %d, or no file", flag, code)
		}
	}
}
