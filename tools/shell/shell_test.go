package shell_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lode/lode/tools/shell"
)

func run(t *testing.T, line string) shell.Result {
	t.Helper()
	result, err := shell.Local{Hidden: []string{"A_KEY"}}.Run(t.Context(), shell.Command{Line: line, Dir: t.TempDir(), Timeout: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOutputAndExitCode(t *testing.T) {
	t.Setenv("A_KEY", "secret")
	t.Setenv("OTHER", "kept")
	for line, want := range map[string]shell.Result{
		"echo out; echo err >&2; exit 3":                 {Output: "out\nerr\n", ExitCode: 3},
		"cat; echo no input":                             {Output: "no input\n"},
		`echo "$A_KEY/$OTHER"`:                           {Output: "/kept\n"},
		`printf '\033[31mred\033[0m\r\n1%%\r99%%\n\377'`: {Output: "red\n99%\n\uFFFD"},
		"kill -9 $$":                                     {ExitCode: 137},
		"(: </dev/tty) 2>/dev/null || echo no terminal":  {Output: "no terminal\n"},
	} {
		if got := run(t, line); got != want {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func TestGitDoesNotWaitForAnEditor(t *testing.T) {
	t.Setenv("GIT_EDITOR", "sleep 3600;:")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull+"/config")
	got := run(t, "git init -q . && git -c user.name=t -c user.email=t@example.invalid commit --allow-empty")
	if got.ExitCode != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestAFloodIsStopped(t *testing.T) {
	got := run(t, "yes")
	if !got.Flooded || got.TimedOut || len(got.Output) > 2<<20 || !strings.Contains(got.Output, "bytes left out") {
		t.Errorf("flooded %v, timed out %v, %d bytes", got.Flooded, got.TimedOut, len(got.Output))
	}
}

func TestTimeout(t *testing.T) {
	got, err := shell.Local{}.Run(t.Context(), shell.Command{Line: "trap '' TERM; sleep 3600", Timeout: 200 * time.Millisecond})
	if err != nil || !got.TimedOut {
		t.Errorf("got %+v, %v", got, err)
	}
}

// Each child holds a FIFO open, whose reader sees the end only once the child is dead.
func TestNoChildOutlivesItsCommand(t *testing.T) {
	for _, interrupt := range []bool{false, true} {
		dir := t.TempDir()
		if err := syscall.Mkfifo(filepath.Join(dir, "alive"), 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		line := "exec 3>alive; sleep 3600 &"
		if interrupt {
			line += " wait"
		}
		ended := make(chan error)
		go func() {
			alive, err := os.Open(filepath.Join(dir, "alive"))
			if err == nil {
				if interrupt {
					cancel()
				}
				_, err = io.ReadAll(alive)
				alive.Close()
			}
			ended <- err
		}()
		got, err := shell.Local{}.Run(ctx, shell.Command{Line: line, Dir: dir, Timeout: time.Hour})
		if errors.Is(err, context.Canceled) != interrupt || got.TimedOut || !interrupt && (!got.Orphans || got.ExitCode != 0) {
			t.Errorf("%s: got %+v, %v", line, got, err)
		}
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}
