package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// TestPlanScripts adds a command: "planid" sets $ID to the plan that the last command named.
func TestPlanScripts(t *testing.T) {
	testenv.Slow(t, "it runs many tasks from end to end")
	params := agentScripts(t, "testdata/plans")
	params.Cmds["planid"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		match := regexp.MustCompile(`[Pp]lan ([0-9a-f]{8})\b`).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
		if match == nil {
			ts.Fatalf("no plan was named")
		}
		ts.Setenv("ID", match[1])
	}
	testscript.Run(t, params)
}

const twoFilesPlan = "# Two files\n## Milestone 1: One\n- a exists\nCheck: `test -f a`\n## Milestone 2: Two\n- b exists\nCheck: `test -f b`"

func TestAPlansQuestionsOnATerminal(t *testing.T) {
	asks := modeltest.Use("ask_user", `{"question":"Which\u001b[2K name?","options":["a","z"]}`, "ask_user", `{"question":"Why?"}`)
	model := modeltest.Serve(t.Cleanup, asks, modeltest.Say(twoFilesPlan))
	cmd := exec.CommandContext(t.Context(), "lode", "plan", "-m", "openai:scripted", "--base-url", model.URL, "files")
	cmd.Dir, cmd.Env = t.TempDir(), append(agentEnv(t, t.TempDir()), "PATH="+os.Getenv("PATH"), "NO_COLOR=1")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	a := agentTerminal{t, cmd, terminal, bufio.NewReader(terminal), model}
	if shown := a.answer("answer later): ", "2\n"); !strings.Contains(shown, "Which\\x1b[2K name?\r\n  1) a\r\n  2) z") {
		t.Errorf("the question is shown as %q", shown)
	}
	a.answer("answer later): ", "for fun\n")
	if code := a.exitCode(); code != 0 || !strings.Contains(model.Requests()[1].Last(), "Answer 1: z\n\nAnswer 2: for fun") {
		t.Errorf("exit %d, after %+v", code, model.Requests())
	}
}

func TestAKilledPlanGoesOnAtItsMilestone(t *testing.T) {
	dir, env := t.TempDir(), append(agentEnv(t, t.TempDir()), "PATH="+os.Getenv("PATH"))
	reached, killed := make(chan bool), make(chan bool)
	model := modeltest.Serve(t.Cleanup, modeltest.Say(twoFilesPlan),
		modeltest.Use("write", `{"path":"a","content":"a"}`), modeltest.Say("One."),
		modeltest.Reply{Before: func() { close(reached); <-killed }},
		modeltest.Use("write", `{"path":"b","content":"b"}`), modeltest.Say("Two."))
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "lode", append([]string{"plan"}, args...)...)
		cmd.Dir, cmd.Env = dir, slices.Concat(env, []string{"LODE_MODEL=openai:scripted", "LODE_BASE_URL=" + model.URL})
		return cmd
	}
	expect := func(want string, args ...string) []string {
		t.Helper()
		out, _ := command(args...).CombinedOutput()
		match := regexp.MustCompile(want).FindStringSubmatch(string(out))
		if match == nil {
			t.Errorf("%v: no %q in:\n%s", args, want, out)
			return []string{"", ""}
		}
		return match
	}
	id := expect(`Plan (\w+): ready`, "files")[1]
	run := command("run", id, "--yes")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = run.Wait(); close(killed) }()
	select {
	case <-reached:
	case <-killed:
		t.Fatal("the run ended before its second milestone")
	}
	expect("running at 2 of 2", "list")
	expect("is running", "run", id, "--yes", "--fresh")
	expect("in use by another lode", "cancel", id)
	_ = run.Process.Kill()
	<-killed
	expect(`One \(done\)\n.*Two \(stopped: lode was killed\)`, "show", id)
	expect(`Plan \w+: done`, "run", id, "--yes")
	if _, err := os.Stat(filepath.Join(dir, "b")); err != nil || len(model.Requests()) != 6 {
		t.Errorf("%v, after %d requests", err, len(model.Requests()))
	}
}
