package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/lode/lode/internal/testkit/ptytest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// liveSearch has for its editor a vi that asks for a word, and appends it and its own first argument to the file.
func liveSearch(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command("lode", append([]string{"search", "-i", "--embedder", "none"}, args...)...)
	cmd.Dir = t.TempDir()
	testenv.Write(t, cmd.Dir, map[string]string{
		"-sea.py": "import os\n\n\ndef walrus():\n    return '\x1b]0;title\a 海象'\n",
		"land.go": "package land\n\nfunc badger() string {\n\treturn \"burrow\"\n}\n",
	})
	home := t.TempDir()
	vi := filepath.Join(home, "vi")
	if err := os.WriteFile(vi, []byte("#!/bin/sh\necho 'which word?'; read word; [ $word = fail ] && exit 3\necho \"    # $word $1\" >> \"$2\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LODE_INDEX_DIR=" + t.TempDir(), "EDITOR=" + vi}
	return cmd
}

func TestLiveSearchEditsAndComesBack(t *testing.T) {
	s := ptytest.Start(t, liveSearch(t, "badger"), ptytest.Options{Width: 140})
	s.WaitFor("▸ land.go:3", "│ land.go:", `"burrow"`)
	s.Send(ptytest.Ctrl('u'), "zzzz")
	s.WaitFor("nothing found")
	s.Send(ptytest.Ctrl('u'), "walrus"+ptytest.Enter) // Enter waits for the answer
	s.WaitFor("which word?")
	s.Send("tusk", ptytest.Enter)
	s.WaitFor("# tusk +4", `\x1b]0;title\x07 海象`)
	if raw := s.Raw(); strings.Contains(raw, "\x1b]0;title") || !regexp.MustCompile(`\[4m\x1b\[[0-9;]*mwalrus`).MatchString(raw) {
		t.Errorf("an escape sequence got through, or the match is not marked: %q", raw)
	}

	s.Resize(60, 20)
	s.WaitFor("\n─ -sea.py:", "# tusk +4")
	s.Send(ptytest.Enter)
	s.WaitGone("Esc leave")
	s.Send("fail", ptytest.Enter)
	s.WaitFor("the editor failed")
	s.Resize(5, 2)
	s.Send(ptytest.Down, ptytest.PageDown, ptytest.Esc)
	if code := s.Wait(); code != 0 {
		t.Errorf("exit %d:\n%s", code, s.Text())
	}
	s.CheckRestored()
}

func TestLiveSearchRestoresTheTerminal(t *testing.T) {
	for name, end := range map[string]func(*ptytest.Terminal){
		"Ctrl-C":  func(s *ptytest.Terminal) { s.Send(ptytest.Ctrl('c')) },
		"SIGTERM": func(s *ptytest.Terminal) { s.Signal(syscall.SIGTERM) },
		"SIGHUP":  func(s *ptytest.Terminal) { s.Signal(syscall.SIGHUP) },
	} {
		s := ptytest.Start(t, liveSearch(t, "--lang", "go"), ptytest.Options{Light: true})
		s.WaitFor("A question")
		s.Paste("walrus\r\nbadger")
		s.WaitFor("1 of 1", "land.go")
		if end(s); s.Wait() != 130 {
			t.Errorf("%s: exit %d", name, s.Wait())
		}
		s.CheckRestored()
	}
}

func TestLiveSearchRefusals(t *testing.T) {
	out, err := liveSearch(t).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 || !strings.Contains(string(out), "needs a terminal") {
		t.Errorf("%v: %s", err, out)
	}
	for flag, want := range map[string]string{"--lang=cobbol": "unknown language", "--json": "cannot be used with --json"} {
		s := ptytest.Start(t, liveSearch(t, flag), ptytest.Options{})
		if s.WaitFor(want); s.Wait() != 2 {
			t.Errorf("%s: exit %d", flag, s.Wait())
		}
		s.CheckRestored()
	}
}
