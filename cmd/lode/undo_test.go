package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestUndoAfterAKill(t *testing.T) {
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{"edited": "one\n", "changed": "one\n", "deleted": "one\n", "mine": "one\n"})
	server := modeltest.Serve(t.Cleanup,
		modeltest.Use("edit", `{"path":"edited","old_text":"one","new_text":"two"}`),
		modeltest.Use("bash", `{"command":"echo two > changed; rm deleted; : > ready; while echo waiting; do sleep 0.1; done"}`))
	env := append(agentEnv(t, t.TempDir()), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "LODE_MODEL=openai:scripted", "LODE_BASE_URL="+server.URL)
	lode := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "lode", args...)
		cmd.Dir, cmd.Env = dir, env
		return cmd
	}
	// eventually fails with the last thing that was seen.
	eventually := func(try func() (seen string, ok bool)) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			if seen, ok := try(); ok {
				return
			} else if time.Now().After(deadline) {
				t.Fatal(seen)
			}
		}
	}
	task := lode("run", "--yes", "change things")
	if err := task.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(func() (string, bool) {
		_, err := os.Stat(filepath.Join(dir, "ready"))
		return "the command did not start", err == nil
	})
	if out, err := lode("undo").CombinedOutput(); err == nil || !strings.Contains(string(out), "still running") {
		t.Fatalf("undo beside the task: %v\n%s", err, out)
	}
	if err := task.Process.Signal(syscall.SIGKILL); err != nil || task.Wait() == nil {
		t.Fatalf("the task was not killed: %v", err)
	}
	// The moment of death is noted just after it, by a clock that ticks.
	time.Sleep(500 * time.Millisecond)
	testenv.Write(t, dir, map[string]string{"mine": "the user's\n", "new": "the user's\n"})

	out, err := lode("undo").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "not restored: mine (modified)") || !strings.Contains(string(out), "not restored: new (created)") ||
		strings.Contains(string(out), ".lode") || strings.Contains(string(out), ".mcp.json") {
		t.Errorf("%v\n%s", err, out)
	}
	for name, want := range map[string]string{"edited": "one\n", "changed": "one\n", "deleted": "one\n", "mine": "the user's\n"} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s is %q", name, got)
		}
	}
	for _, name := range []string{"ready", ".lode", ".mcp.json"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			t.Errorf("the killed command's %s is still there", name)
		}
	}
}
