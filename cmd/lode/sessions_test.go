package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lode/lode/agent/session"
)

// The scripts have two more commands:
//
//	session NAME  set the variable NAME to the id of the latest session
//	await FILE    wait until FILE exists
func TestSessionScripts(t *testing.T) {
	params := agentScripts(t, "testdata/sessions")
	params.Cmds["session"] = func(ts *testscript.TestScript, _ bool, args []string) {
		list, err := session.Store(filepath.Join(ts.Getenv("LODE_HOME"), "sessions")).List(false)
		ts.Check(err)
		ts.Setenv(args[0], list[0].ID)
	}
	params.Cmds["await"] = func(ts *testscript.TestScript, _ bool, args []string) {
		for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
				return
			}
		}
		ts.Fatalf("%s did not appear", args[0])
	}
	testscript.Run(t, params)
}
