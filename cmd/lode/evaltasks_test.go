package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lode/lode/eval/tasks"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/sandbox"
)

func TestTaskScripts(t *testing.T) {
	testenv.Slow(t, "it builds and tests whole projects")
	testscript.Run(t, agentScripts(t, "testdata/tasks"))
}

func TestTasksWithVectors(t *testing.T) {
	testscript.Run(t, agentScripts(t, "testdata/tasks/vectors", "LODE_MODEL_DIR="+testenv.ModelDir(t)))
}

// evalTasks runs the binary with a home of its own, and returns its report.
func evalTasks(t *testing.T, args ...string) tasks.Report {
	t.Helper()
	testenv.Slow(t, "it builds and tests whole projects")
	cmd := exec.CommandContext(t.Context(), "lode", append([]string{"eval", "tasks", "--json"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = t.TempDir(), &stderr
	cmd.Env = append(os.Environ(), agentEnv(t, t.TempDir())...)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var report tasks.Report
	if err := json.Unmarshal(out, &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestBuiltinTasksTellRightFromNothing(t *testing.T) {
	for agent, want := range map[string]int{"noop": 0, "reference": 12} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			report := evalTasks(t, "builtin", "--agent", agent)
			if all := report.Modes[0]; all.Judged != 12 || all.Passed != want || len(all.Categories) != 5 {
				t.Errorf("%d of %d passed in %d categories; want %d of 12 in 5", all.Passed, all.Judged, len(all.Categories), want)
			}
			for _, result := range report.Results {
				// A fault that broke the build would give its place away.
				if result.Category == "bug" && strings.Contains(result.Failure, "build failed") {
					t.Errorf("%s does not fail by a test: %s", result.Task, result.Failure)
				}
			}
		})
	}
}

func TestHiddenTestsRunInTheSandbox(t *testing.T) {
	_, err := sandbox.Bubblewrap(t.Context(), sandbox.Policy{})
	testenv.Need(t, "bubblewrap", err)
	testscript.Run(t, agentScripts(t, "testdata/tasks/sandbox"))
}

func TestHumanEvalFormat(t *testing.T) {
	testenv.Need(t, "python3", exec.Command("python3", "-c", "").Run())
	var zipped bytes.Buffer
	plain, err := os.ReadFile("testdata/tasks/problems.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	writer := gzip.NewWriter(&zipped)
	if _, err := writer.Write(plain); err != nil || writer.Close() != nil {
		t.Fatal("cannot compress the problems")
	}
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{
		"p.jsonl.gz": zipped.String(),
		"p.jsonl":    "\uFEFF" + strings.ReplaceAll(string(plain), "\n", "\r\n"),
	})
	for _, c := range []struct {
		file, agent string
		passed      int
	}{{"p.jsonl.gz", "reference", 3}, {"p.jsonl", "reference", 3}, {"p.jsonl", "noop", 0}} {
		if all := evalTasks(t, filepath.Join(dir, c.file), "--agent", c.agent).Modes[0]; all.Judged != 3 || all.Passed != c.passed {
			t.Errorf("%s with %s: %d of %d passed", c.file, c.agent, all.Passed, all.Judged)
		}
	}
}
