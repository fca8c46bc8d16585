package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/projecttest"
	"github.com/lode/lode/internal/testkit/sandboxtest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/sandbox"
)

func needBubblewrap(t *testing.T) {
	_, err := sandbox.Bubblewrap(t.Context(), sandbox.Policy{})
	testenv.Need(t, "bubblewrap", err)
}

func sandboxScript(t *testing.T, name string, variables ...string) {
	params := agentScripts(t, "", variables...)
	params.Files = []string{"testdata/agent/sandbox/" + name + ".txtar"}
	testscript.Run(t, params)
}

func TestTheKernelSandbox(t *testing.T) {
	needBubblewrap(t)
	t.Run("confinement", func(t *testing.T) { sandboxScript(t, "kernel") })
	t.Run("keys", func(t *testing.T) { sandboxScript(t, "dotenv") })
}

func TestTheContainerSandbox(t *testing.T) {
	projecttest.Podman(t)
	variables := []string{"IMAGE=" + projecttest.Image}
	for _, name := range []string{"CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF", "HOME", "XDG_RUNTIME_DIR"} {
		variables = append(variables, name+"="+os.Getenv(name))
	}
	sandboxScript(t, "podman", variables...)
}

func TestAlwaysCoversOneCommand(t *testing.T) {
	once := modeltest.Use("bash", `{"command":"echo x >> log"}`)
	a := startAgentTerminal(t, "--no-test", once, modeltest.Use("bash", `{"command":"ls"}`), once,
		modeltest.Use("bash", `{"command":"echo x >> log; touch unwanted"}`), modeltest.Say("Done."))
	a.answer("a for always", "a\n")
	if shown := a.answer("Run this command?", "n\n"); !strings.Contains(shown, "touch unwanted") {
		t.Fatalf("it asked too soon:\n%s", shown)
	}
	code := a.exitCode()
	if log, _ := os.ReadFile(filepath.Join(a.cmd.Dir, "log")); code != 1 || string(log) != "x\nx\n" || a.has("unwanted") {
		t.Errorf("exit %d, log %q", code, log)
	}
}

func TestLeavingTheSandboxAsksEachTimeDespiteYes(t *testing.T) {
	needBubblewrap(t)
	out := modeltest.Use("bash", `{"command":"echo x >> .mcp.json","unsandboxed":true}`)
	a := startAgentTerminal(t, "--yes", out, out, modeltest.Say("Done."))
	a.answer("OUTSIDE the sandbox", "always\n")
	a.answer("only once", "")
	a.answer("OUTSIDE the sandbox", "y\n")
	a.answer("> bash", "")
	a.answer("OUTSIDE the sandbox", "no\n")
	code := a.exitCode()
	if written, _ := os.ReadFile(filepath.Join(a.cmd.Dir, ".mcp.json")); code != 1 || string(written) != "x\n" {
		t.Errorf("exit %d, wrote %q", code, written)
	}
}

// The pipe ends only when the child that holds it has.
func TestCtrlCEndsACommandsChildren(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, flag := range []string{"--sandbox=" + cmp.Or(sandboxtest.Kind(), "kernel"), "--sandbox=none"} {
		a := startAgentTerminal(t, flag, modeltest.Use("bash", `{"command":"trap '' INT; sleep 3600 > `+pipe+` & wait"}`, "bash", `{"command":"touch unwanted"}`))
		a.answer("Run this command?", "y\n")
		held, err := os.Open(pipe)
		if err != nil {
			t.Fatal(err)
		}
		a.answer("", "\x03")
		code := a.exitCode()
		if _, err := io.ReadAll(held); err != nil || code != 130 || a.has("unwanted") || a.has(".mcp.json") {
			t.Errorf("%s: exit %d, %v", flag, code, err)
		}
		held.Close()
	}
}
