package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
	xterm "golang.org/x/term"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestSettingsScripts(t *testing.T) {
	testscript.Run(t, agentScripts(t, "testdata/settings"))
}

// lodeAt runs the binary in dir/project, with none of the user's variables.
func lodeAt(t *testing.T, dir string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "lode", args...)
	cmd.Dir, cmd.Env = filepath.Join(dir, "project"), append(agentEnv(t, dir), "PATH="+os.Getenv("PATH"), "LODE_EMBEDDER=none")
	return cmd
}

func exitCodeOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func TestSettingsAttachedImage(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	dir, bodies := t.TempDir(), make(chan []byte, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/chat/completions" {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body) // a short body lacks the image
		bodies <- body
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"black"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	defer server.Close()
	testenv.Write(t, dir, map[string]string{
		"project/shot.png": picture.String(),
		"project/huge.png": picture.String() + strings.Repeat("\x00", 50<<20),
		"home/config.toml": fmt.Sprintf("[profiles.p]\nbase_url = %q\nmodels.sees.vision = true\nmodels.blind = {}\n", server.URL+"/v1"),
	})
	for _, refused := range [][3]string{{"p:blind", "@shot.png?", "p:blind cannot see images"}, {"p:sees", "@huge.png", "larger than"}} {
		out, err := lodeAt(t, dir, "ask", "-m", refused[0], refused[1]).CombinedOutput()
		if exitCodeOf(err) != 2 || !strings.Contains(string(out), refused[2]) || len(bodies) > 0 {
			t.Fatalf("%v: %v after %d requests\n%s", refused, err, len(bodies), out)
		}
	}
	if out, err := lodeAt(t, dir, "ask", "-m", "p:sees", "what is in @shot.png?").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if body := string(<-bodies); !strings.Contains(body, "data:image/png;base64,"+base64.StdEncoding.EncodeToString(picture.Bytes())) {
		t.Errorf("the request lacks the image: %s", body)
	}
}

func TestSettingsLoginOnATerminal(t *testing.T) {
	for name, c := range map[string]struct {
		typed string // empty for a signal
		exit  int
	}{"key": {"sk-typed\r", 0}, "ctrl-c": {"sk-typed\x03", 130}, "signal": {"", 130}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			testenv.Write(t, dir, map[string]string{"project/a.txt": ""})
			screen, terminal, err := pty.Open()
			testenv.Need(t, "a pseudo-terminal", err)
			defer screen.Close()
			defer terminal.Close()
			before, _ := xterm.GetState(int(terminal.Fd()))
			cmd := lodeAt(t, dir, "login", "openai")
			cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			shown := bufio.NewReader(screen)
			if prompt, err := shown.ReadString(':'); !strings.Contains(prompt, "Key for openai") {
				t.Fatalf("no prompt: %q, %v", prompt, err)
			}
			if c.typed == "" {
				err = cmd.Process.Signal(syscall.SIGTERM)
			} else {
				_, err = io.WriteString(screen, c.typed)
			}
			if code := exitCodeOf(cmd.Wait()); err != nil || code != c.exit {
				t.Errorf("exit %d, %v", code, err)
			}
			if after, err := xterm.GetState(int(terminal.Fd())); err != nil || *after != *before {
				t.Errorf("the terminal was left changed: %v", err)
			}
			fmt.Fprint(terminal, "§")
			if rest, _ := shown.ReadString("§"[1]); strings.Contains(rest, "sk-typed") {
				t.Errorf("the key was shown: %q", rest)
			}
			kept, _ := os.ReadFile(filepath.Join(dir, "home", "credentials.json"))
			if strings.Contains(string(kept), `"sk-typed"`) != (c.exit == 0) {
				t.Errorf("kept %q", kept)
			}
		})
	}
}
