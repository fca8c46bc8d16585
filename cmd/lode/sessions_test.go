package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/testkit/testenv"
)

// The scripts have three more commands:
//
//	session NAME  set the variable NAME to the id of the latest session
//	await FILE    wait until FILE exists
//	install NAME  make the journal NAME of agent/session/testdata a session of the current folder
func TestSessionScripts(t *testing.T) {
	testenv.Slow(t, "it runs many tasks from end to end")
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
	params.Cmds["install"] = func(ts *testscript.TestScript, _ bool, args []string) {
		path := filepath.Join("../../agent/session/testdata", args[0])
		header, err := session.ReadHeader(path)
		ts.Check(err)
		data, err := os.ReadFile(path)
		ts.Check(err)
		dir := filepath.Join(ts.Getenv("LODE_HOME"), "sessions")
		ts.Check(os.MkdirAll(dir, 0o700))
		ts.Check(os.WriteFile(filepath.Join(dir, header.Session+".jsonl"), bytes.Replace(data, []byte(header.Root), []byte(ts.MkAbs(".")), 1), 0o600))
	}
	testscript.Run(t, params)
}
