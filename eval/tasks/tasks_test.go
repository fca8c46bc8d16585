package tasks_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/eval/tasks"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/shell"
)

const (
	head  = "category = 'bug'\nprompt = 'x'\n"
	whole = head + "check = [{run = 'true'}]\n"
)

func open(t *testing.T, files map[string]string) *tasks.Suite {
	t.Helper()
	dir := t.TempDir()
	testenv.Write(t, dir, files)
	suite, err := tasks.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func options(agent tasks.Agent) tasks.Options {
	return tasks.Options{Agent: agent, Shell: shell.Local{}.Run, Retrieval: []string{"off"}, Notify: func(string) {}}
}

func TestBadSuitesAreRefusedWithTheCause(t *testing.T) {
	const problem = `{"task_id": "a", "prompt": "p", "entry_point": "f", "test": "t"}` + "\n"
	for _, c := range []struct{ file, text, want string }{
		{"a.toml", head, "no [[check]]"},
		{"a.toml", "prompt = ", "a.toml: line 1"},
		{"a.toml", whole + "promt = 'x'", "line 4: unknown key promt"},
		{"a.toml", whole + "start = [{path = '../x', text = ''}]", "must be relative"},
		{"a.toml", whole + "start = [{path = 'x', text = '', remove = true}]", "exactly one of"},
		{"a.toml", whole + "start = [{copy = 'gone'}]", "no gone to copy"},
		{"suite.toml", "start = [{copy = 'gone'}]", "suite.toml: the suite has no gone"},
		{"notes.txt", "", "holds no task"},
		{"p.jsonl", "", "holds no problem"},
		{"p.jsonl", problem + "{", "p.jsonl:2: not a HumanEval problem"},
		{"p.jsonl", problem + problem, "p.jsonl:2: a second problem"},
		{"p.jsonl", `{"task_id": "a"}`, "p.jsonl:1: a problem needs"},
		{"p.jsonl", "\x1f\x8b\x08", "unexpected EOF"},
	} {
		name := t.TempDir()
		if testenv.Write(t, name, map[string]string{c.file: c.text}); c.file == "p.jsonl" {
			name = filepath.Join(name, c.file)
		}
		if _, err := tasks.Open(name); !errors.Is(err, tasks.ErrBadInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestSuiteSavedOnWindows(t *testing.T) {
	text := "category = 'bug'\nprompt = '''\none\ntwo'''\ncheck = [{run = 'true'}]\n"
	if got := open(t, map[string]string{"a.toml": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")}).Tasks[0].Prompt; got != "one\ntwo" {
		t.Errorf("the prompt is %q", got)
	}
}

func TestChecks(t *testing.T) {
	for checks, want := range map[string]string{
		"{run = 'touch x'}, {run = 'test ! -e x'}":            "",
		"{run = 'true'}, {run = 'echo why; exit 3'}":          "check 2: exit 3\nwhy",
		"{run = 'true', fails = true}":                        "check 1: it passed, and should have failed",
		"{run = 'false', fails = true, expect = 'FAIL'}":      `check 1: the output lacks "FAIL"`,
		"{run = 'sleep 600', fails = true, seconds = 1}":      "check 1: still running after 1s",
		"{run = 'echo FAIL; false', fails = true, expect=''}": "",
	} {
		task := open(t, map[string]string{"a.toml": head + "check = [" + checks + "]"}).Tasks[0]
		if got, err := task.Judge(t.Context(), t.TempDir(), shell.Local{}.Run); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", checks, got, err, want)
		}
	}
}

func TestHiddenFilesDoNotFollowLinksOutOfTheTree(t *testing.T) {
	tree, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(tree, "sub")); err != nil {
		t.Fatal(err)
	}
	task := open(t, map[string]string{"a.toml": head + "check = [{run = 'true', step = [{path = 'sub/test', text = 'x'}]}]"}).Tasks[0]
	failure, err := task.Judge(t.Context(), tree, shell.Local{}.Run)
	if written, _ := os.ReadDir(outside); failure == "" || err != nil || len(written) > 0 {
		t.Errorf("got %q, %v, and outside the tree %v", failure, err, written)
	}
}

func TestResultCutOffByACrashIsRunAgain(t *testing.T) {
	suite, name := open(t, map[string]string{"a.toml": whole, "b.toml": whole}), filepath.Join(t.TempDir(), "results")
	run := func() (attempts int) {
		opts := options(func(context.Context, tasks.Attempt) (tasks.Outcome, error) {
			attempts++
			return tasks.Outcome{}, nil
		})
		var err error
		if opts.Results, err = tasks.OpenResults(name); err != nil {
			t.Fatal(err)
		}
		defer opts.Results.Close()
		if report, err := tasks.Run(t.Context(), suite, opts); err != nil || len(report.Results) != 2 {
			t.Fatal(report, err)
		}
		return attempts
	}
	run()
	info, err := os.Stat(name)
	if err != nil || info.Mode().Perm() != 0o600 || os.Truncate(name, info.Size()-20) != nil {
		t.Fatal(info, err)
	}
	if second, third := run(), run(); second != 1 || third != 0 {
		t.Errorf("%d attempts after the crash, and then %d; want 1 and 0", second, third)
	}
	testenv.Write(t, filepath.Dir(name), map[string]string{"results": `{"version":2,"digest":"x"}`})
	if _, err := tasks.OpenResults(name); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("a later version gives %v", err)
	}
}

func TestProviderThatIsDownEndsTheRun(t *testing.T) {
	attempts := 0
	suite := open(t, map[string]string{"a.toml": whole, "b.toml": whole, "c.toml": whole, "d.toml": whole})
	report, err := tasks.Run(t.Context(), suite, options(func(context.Context, tasks.Attempt) (tasks.Outcome, error) {
		attempts++
		return tasks.Outcome{}, tasks.ErrNotCounted
	}))
	if attempts != 3 || err == nil || report.Pending != 4 || report.Modes[0].PassAt1 != nil {
		t.Errorf("%d attempts, %+v, %v", attempts, report, err)
	}
}

func TestBuiltinTreeBuildsAndHoldsNoTests(t *testing.T) {
	testenv.Slow(t, "it builds and tests whole projects")
	suite, err := tasks.Open("builtin")
	if err != nil {
		t.Fatal(err)
	}
	task, dir := suite.Tasks[0], t.TempDir()
	if err := task.Lay(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "build", "-C", dir, "-trimpath", "./...")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if tests, _ := filepath.Glob(filepath.Join(dir, "*", "*", "*_test.go")); len(tests) > 0 {
		t.Errorf("the agent would see %v", tests)
	}
}

func TestTestsThatAssertNothingDoNotPass(t *testing.T) {
	testenv.Slow(t, "it builds and tests whole projects")
	suite, err := tasks.Open("builtin")
	if err != nil || suite.Pick([]string{"cover-circular-list"}) != nil {
		t.Fatal("there is no such task", err)
	}
	report, err := tasks.Run(t.Context(), suite, options(func(_ context.Context, a tasks.Attempt) (tasks.Outcome, error) {
		testenv.Write(t, a.Dir, map[string]string{"container/ring/a_test.go": "package ring\nimport \"testing\"\nfunc TestNothing(*testing.T) {}\n"})
		return tasks.Outcome{}, nil
	}))
	if err != nil || !strings.HasPrefix(report.Results[0].Failure, "check 2: it passed") {
		t.Errorf("%+v, %v", report.Results, err)
	}
}
