package doctor

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestChecksRunAtOnceAndEachHasItsTime(t *testing.T) {
	meeting := make(chan Finding)
	report := runAll(t.Context(), strings.NewReplacer("hunter2", "***").Replace,
		Check{Name: "first", Timeout: time.Minute, Run: func(context.Context) []Finding { return []Finding{<-meeting} }},
		Check{Name: "hangs", Timeout: time.Millisecond, Slow: "wake it", Run: func(ctx context.Context) []Finding {
			<-ctx.Done()
			return nil
		}},
		Check{Name: "last", Timeout: time.Minute, Run: func(context.Context) []Finding {
			meeting <- pass("met")
			return []Finding{warn("hunter2\x1b[2J", "change hunter2")}
		}})
	want := "ok    first  met\nFAIL  hangs  no answer in 1ms\n             -> wake it\n" +
		"warn  last   ***" + term.CleanLine("\x1b") + "[2J\n             -> change ***\n\n1 failure, 1 warning\n"
	if got := report.Text(term.NewStyle(nil)); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{"file": ""})
	if err := os.Symlink("gone", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	cases := map[string]string{".": "is writable", "a/b": "can be made", "file": "is not a folder", "file/a": "file is not a folder", "link/a": "link to nothing"}
	if os.Geteuid() != 0 && os.Mkdir(filepath.Join(dir, "shut"), 0o500) == nil {
		cases["shut/a"] = "cannot write"
	}
	for path, want := range cases {
		got := checkFolder("data", filepath.Join(dir, path), "choose another")
		if !strings.Contains(got.Detail, want) || (got.Status == OK) != (path == "." || path == "a/b") {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

func TestGit(t *testing.T) {
	testenv.ForgetGitSettings(t)
	dir := t.TempDir()
	testenv.Git(t, dir, "init")
	if got := checkGit(t.Context(), dir); got.Status != OK || !strings.Contains(got.Detail, dir) {
		t.Errorf("a sound repository: %+v", got)
	}
	testenv.Write(t, dir, map[string]string{".git/index": "damaged"})
	if got := checkGit(t.Context(), dir); got.Status != Failure || !strings.Contains(got.Detail, "index") {
		t.Errorf("a damaged index: %+v", got)
	}
	t.Setenv("PATH", t.TempDir())
	if got := checkGit(t.Context(), dir); got.Status != Warning {
		t.Errorf("no git: %+v", got)
	}
}
