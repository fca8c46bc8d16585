package main

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestContextScripts has one more command: started sets $ID from the events just printed.
func TestContextScripts(t *testing.T) {
	params := agentScripts(t, "testdata/context")
	params.Cmds["started"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		_, rest, _ := strings.Cut(ts.ReadFile("stdout"), `"session":"`)
		id, _, _ := strings.Cut(rest, `"`)
		ts.Setenv("ID", id)
	}
	testscript.Run(t, params)
}
