// Package browsertest drives the web client in a real Chromium, against the real binary.
//
//	page := browsertest.Open(t, browsertest.Serve(t, exec.Command("lode", "web")))
//	page.Type("textarea", "say hello")
//	page.Press("Enter")
//	page.WaitText("Hello.")
package browsertest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode/lode/internal/lifeline"
)

// patience bounds every wait. Only a test that fails uses it up.
const patience = 45 * time.Second

// Server is a running `lode web`. It needs no browser.
type Server struct {
	Address string // as printed
	Origin  string
	Token   string

	t      testing.TB
	cmd    *exec.Cmd
	stderr bytes.Buffer
	stop   sync.Once
}

// Serve starts cmd, which is a `lode web`, and stops it when the test ends.
func Serve(t testing.TB, cmd *exec.Cmd) *Server {
	t.Helper()
	s := &Server{t: t, cmd: cmd}
	cmd.Stderr, cmd.WaitDelay = &s.stderr, time.Second
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(lifeline.Hold(`kill "$1"`, strconv.Itoa(cmd.Process.Pid)).Release)
	t.Cleanup(func() { s.Stop() })
	line, _ := bufio.NewReader(out).ReadString('\n') // checked below
	var found bool
	s.Address = strings.TrimSpace(line)
	if s.Origin, s.Token, found = strings.Cut(s.Address, "/#token="); !found {
		t.Fatalf("lode web printed %q, exited with %d, and said: %s", line, s.Stop(), &s.stderr)
	}
	return s
}

// Stop is Ctrl-C. It returns the exit code.
func (s *Server) Stop() int {
	_ = s.cmd.Process.Signal(os.Interrupt) // it may have ended
	return s.Wait()
}

// Wait returns the exit code of a server that ends by itself.
func (s *Server) Wait() int {
	s.stop.Do(func() {
		stuck := time.AfterFunc(patience, func() { _ = s.cmd.Process.Kill() })
		_ = s.cmd.Wait() // the code is what counts
		if !stuck.Stop() || strings.Contains(s.stderr.String(), "goroutine ") {
			s.t.Errorf("lode web did not end cleanly: %s", &s.stderr)
		}
	})
	return s.cmd.ProcessState.ExitCode()
}

// Request has the token, for a route such as "GET /sessions". body, unless nil, is sent as JSON.
func (s *Server) Request(route string, body any) *http.Request {
	s.t.Helper()
	var data []byte
	var err error
	if body != nil {
		if data, err = json.Marshal(body); err != nil {
			s.t.Fatal(err)
		}
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.Origin+"/api/v1"+path, bytes.NewReader(data))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+s.Token)
	return request
}

// Do returns the status and the body of the answer.
func (s *Server) Do(request *http.Request) (int, string) {
	s.t.Helper()
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response.StatusCode, string(data)
}

// Call makes a request that must succeed, and decodes its answer into result, unless that is nil.
func (s *Server) Call(route string, body, result any) {
	s.t.Helper()
	status, text := s.Do(s.Request(route, body))
	if status >= http.StatusMultipleChoices {
		s.t.Fatalf("%s: %d %s", route, status, text)
	} else if result != nil {
		if err := json.Unmarshal([]byte(text), result); err != nil {
			s.t.Fatalf("%s: %v in %s", route, err, text)
		}
	}
}
