package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/lode/lode/internal/testkit/testenv"
)

// onTerminal starts lode on a pseudo-terminal, in a folder with one file.
func onTerminal(t *testing.T, variable string, args ...string) (*exec.Cmd, *os.File) {
	cmd := exec.CommandContext(t.Context(), "lode", args...)
	cmd.Dir = t.TempDir()
	testenv.Write(t, cmd.Dir, map[string]string{"a.py": "def walrus():\n    return '\x1b[2Jwalrus'\n"})
	cmd.Env = []string{"TERM=xterm", "LODE_INDEX_DIR=" + t.TempDir(), "LODE_MODEL_DIR=" + t.TempDir(), variable}
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	return cmd, terminal
}

func TestColourOnATerminal(t *testing.T) {
	for variable, coloured := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		cmd, terminal := onTerminal(t, variable, "search", "--embedder", "none", "walrus")
		shown, _ := io.ReadAll(terminal) // ends with an error when the terminal closes
		if err := cmd.Wait(); err != nil || strings.Contains(string(shown), "\x1b[33mwalrus") != coloured || !strings.Contains(string(shown), "a.py") {
			t.Errorf("%s: %v: %q", variable, err, shown)
		}
		if strings.Contains(string(shown), "\x1b[2J") {
			t.Errorf("the file's escape sequence reached the terminal: %q", shown)
		}
	}
}

func TestADownloadShowsABarThatCtrlCTakesAway(t *testing.T) {
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(100<<20))
		for r.Context().Err() == nil {
			_, _ = w.Write(make([]byte, 32<<10))
			time.Sleep(10 * time.Millisecond)
		}
	}))
	t.Cleanup(endless.Close)
	cmd, terminal := onTerminal(t, "HF_ENDPOINT="+endless.URL, "index")
	screen := bufio.NewReader(terminal)
	for bar := ""; !strings.Contains(bar, "downloading sentence-transformers/"); {
		var err error
		if bar, err = screen.ReadString('%'); err != nil {
			t.Fatalf("no bar in %q", bar)
		}
	}
	if _, err := terminal.WriteString("\x03"); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(screen)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || !strings.HasSuffix(string(rest), "\r\x1b[K") {
		t.Errorf("exit %d after %q", cmd.ProcessState.ExitCode(), rest)
	}
}
