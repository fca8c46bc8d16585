package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/sandboxtest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// victim is a project in which lode gets killed.
type victim struct {
	*testing.T
	dir, temporary string
	env            []string
}

func newVictim(t *testing.T) *victim {
	v := &victim{T: t, dir: t.TempDir(), temporary: t.TempDir()}
	testenv.Write(t, v.dir, map[string]string{"a": "one\n"})
	v.env = append(agentEnv(t, t.TempDir()), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "TMPDIR="+v.temporary, "LODE_MODEL=openai:scripted")
	return v
}

func (v *victim) lode(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(v.Context(), "lode", args...)
	cmd.Dir, cmd.Env = v.dir, v.env
	return cmd
}

func (v *victim) output(args ...string) string {
	v.Helper()
	out, err := v.lode(args...).CombinedOutput()
	if err != nil {
		v.Fatalf("lode %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (v *victim) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(v.dir, name))
	return string(data)
}

func (v *victim) await(what string, happened func() bool) {
	v.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			v.Fatal("waited in vain until " + what)
		}
	}
}

func (v *victim) kill(cmd *exec.Cmd, when func() bool) {
	v.Helper()
	if err := cmd.Start(); err != nil {
		v.Fatal(err)
	}
	v.await("the moment to kill", when)
	if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
		v.Fatalf("lode was not killed: %v", err)
	}
}

// killInCommand returns once neither lode nor its silent command is left.
func (v *victim) killInCommand(flags ...string) {
	v.Helper()
	// The command's child holds a pipe open for as long as it lives.
	if err := exec.Command("mkfifo", filepath.Join(v.dir, "pipe")).Run(); err != nil {
		v.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_, _ = os.ReadFile(filepath.Join(v.dir, "pipe"))
		close(ended)
	}()
	server := modeltest.Serve(v.Cleanup, modeltest.Use(
		"edit", `{"path":"a","old_text":"one","new_text":"two"}`,
		"bash", `{"command":"exec 3> pipe; sleep 120 & echo ran >> log; wait"}`,
		"bash", `{"command":"echo later >> log"}`))
	v.kill(v.lode(append([]string{"run", "--yes", "--base-url", server.URL, "work"}, flags...)...), func() bool { return v.file("log") != "" })
	select {
	case <-ended:
	case <-time.After(time.Minute):
		v.Fatal("the command outlived lode")
	}
}

func TestResumeAfterAKillInACommand(t *testing.T) {
	for _, sandbox := range []string{"none", "kernel"} {
		t.Run(sandbox, func(t *testing.T) {
			if sandbox == "kernel" {
				sandboxtest.Need(t)
			}
			v := newVictim(t)
			v.killInCommand("--sandbox", sandbox)
			server := modeltest.Serve(t.Cleanup, modeltest.Say("Done."))
			out := v.output("run", "--continue", "--yes", "--json", "--base-url", server.URL)
			if want := `"changes":[{"path":"a","kind":"modified","added":1,"removed":1},{"path":"log","kind":"created","added":1,"removed":0}]`; !strings.Contains(out, want) {
				t.Errorf("got %s", out)
			}
			if told := string(server.Requests()[0].Body); v.file("log") != "ran\n" || !strings.Contains(told, "may have taken effect") || !strings.Contains(told, "Not run") {
				t.Errorf("the log is %q, and the model was told %s", v.file("log"), told)
			}
			if out := v.output("undo"); v.file("a") != "one\n" || v.file("log") != "" {
				t.Errorf("got %s", out)
			}
		})
	}
}

func TestAKillWithoutASessionLeavesNoCopies(t *testing.T) {
	v := newVictim(t)
	v.killInCommand("--sandbox", "none", "--no-session")
	v.await("the records are gone", func() bool {
		left, err := os.ReadDir(v.temporary)
		return err == nil && len(left) == 0
	})
}

func TestResumeAfterAKillInAReply(t *testing.T) {
	v := newVictim(t)
	stalls := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the client go
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Half a","tool_calls":[{"index":0,"id":"c","function":{"name":"bash","arguments":"{\"command\":\"rm a\"}"}}]}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer stalls.Close()
	events, err := os.Create(filepath.Join(t.TempDir(), "events"))
	if err != nil {
		t.Fatal(err)
	}
	defer events.Close()
	task := v.lode("run", "--yes", "--json", "--base-url", stalls.URL+"/v1", "the one task")
	task.Stdout = events
	v.kill(task, func() bool {
		printed, _ := os.ReadFile(events.Name())
		return strings.Contains(string(printed), "Half a")
	})
	server := modeltest.Serve(t.Cleanup, modeltest.Say("Done."))
	v.output("run", "--continue", "--yes", "--base-url", server.URL)
	if request := server.Requests()[0]; len(request.Messages) != 2 || strings.Count(request.Last(), "the one task") != 1 || v.file("a") != "one\n" {
		t.Errorf("got %s", request.Body)
	}
}
