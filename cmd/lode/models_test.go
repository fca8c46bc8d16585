package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestModelScripts adds two commands to those of the agent's scripts:
//
//	endpoint NAME FILE   answer each POST with a line of FILE, "STATUS BODY" or "silence", and
//	                     then with the last again. $NAME is the address, and $WORK/NAME.N the Nth request.
//	expand FILE TARGET   copy FILE with its variables filled in
func TestModelScripts(t *testing.T) {
	params := agentScripts(t, "testdata/models")
	params.Cmds["endpoint"] = scriptEndpoint
	params.Cmds["expand"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[1])), 0o700))
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
	}
	testscript.Run(t, params)
}

func scriptEndpoint(ts *testscript.TestScript, _ bool, args []string) {
	lines := strings.Split(strings.TrimSpace(ts.ReadFile(args[1])), "\n")
	record := filepath.Join(ts.Getenv("WORK"), args[0])
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		n := int(count.Add(1))
		body, _ := io.ReadAll(r.Body) // the script finds what is missing
		_ = os.WriteFile(fmt.Sprint(record, ".", n), fmt.Appendf(nil, "%s\n%v\n%s", r.URL.Path, r.Header, body), 0o600)
		word, answer, _ := strings.Cut(lines[min(n, len(lines))-1], " ")
		status, err := strconv.Atoi(word)
		if err != nil {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Retry-After-Ms", "5")
		w.WriteHeader(status)
		fmt.Fprintln(w, answer)
	}))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}
