package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/internal/disk/placeholder"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/sandbox"
)

func (v *victim) hasPlaceholder() bool {
	return placeholder.At(filepath.Join(v.dir, ".lode")) || placeholder.At(filepath.Join(v.dir, ".mcp.json"))
}

func TestPlaceholdersGoWithAKilledProcess(t *testing.T) {
	testenv.Slow(t, "it waits for processes or timeouts")
	_, err := sandbox.Bubblewrap(t.Context(), sandbox.Policy{})
	testenv.Need(t, "bubblewrap", err)
	_, err = exec.LookPath("flock")
	testenv.Need(t, "flock", err)
	v := newVictim(t)
	server := modeltest.Serve(t.Cleanup, modeltest.Use("bash", `{"command":"echo ran > log; sleep 120"}`))
	v.kill(v.lode("run", "--yes", "--base-url", server.URL, "work"), func() bool { return v.file("log") != "" && v.hasPlaceholder() })
	v.await("the placeholders and their covers are gone", func() bool {
		covers, _ := filepath.Glob(filepath.Join(v.temporary, "lode-cover-*"))
		return !v.hasPlaceholder() && covers == nil
	})
}

func TestLeftPlaceholdersGoAtTheNextStart(t *testing.T) {
	v := newVictim(t)
	if err := os.Mkdir(filepath.Join(v.dir, ".lode"), placeholder.Mode); err != nil {
		t.Fatal(err)
	}
	server := modeltest.Serve(t.Cleanup, modeltest.Say("Hello."))
	if out := v.output("ask", "--base-url", server.URL, "hello"); v.hasPlaceholder() || !strings.Contains(out, "Hello.") {
		t.Errorf("it is left, after %s", out)
	}
}
