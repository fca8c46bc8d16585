package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/sandboxtest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestAgentScripts(t *testing.T) {
	testscript.Run(t, agentScripts(t, "testdata/agent"))
}

func TestAgentThroughOllama(t *testing.T) {
	testscript.Run(t, agentScripts(t, "testdata/agent/ollama", "OLLAMA_HOST="+modeltest.Ollama(t)))
}

// agentEnv keeps lode's files under dir, and leaves it no model but those that a test starts.
func agentEnv(t *testing.T, dir string) []string {
	testenv.Slow(t, "it runs the binary")
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	env := []string{
		"LODE_HOME=" + filepath.Join(dir, "home"), "LODE_INDEX_DIR=" + filepath.Join(dir, "index"), "LODE_MODEL_DIR=" + filepath.Join(dir, "models"),
		"HF_HUB_OFFLINE=1", "OLLAMA_HOST=" + dead, "DEAD=http://" + dead,
	}
	if kind := sandboxtest.Kind(); kind != "" {
		env = append(env, "LODE_SANDBOX="+kind)
	}
	return env
}

// agentScripts runs each script in $WORK/project, with three more commands:
//
//	model FILE      serve the replies in FILE, one a line, and point lode at them.
//	                A line is "say TEXT" (with Go's escapes), "fail STATUS TEXT" or "TOOL ARGUMENTS",
//	                or calls and then a "say" with " && " between. $CUT is the last output that was cut.
//	request N       print the key and the messages of the Nth request; fails if there was none
//	exits N CMD...  like exec, but the exit code must be N
func agentScripts(t *testing.T, dir string, variables ...string) testscript.Params {
	testenv.Slow(t, "it runs many tasks from end to end")
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, agentEnv(t, env.WorkDir)...), variables...)
			env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			env.Cd = filepath.Join(env.WorkDir, "project")
			env.Values["model"] = new(*modeltest.Server)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"model": scriptModel, "request": scriptRequest, "exits": scriptExits},
	}
}

func scriptModel(ts *testscript.TestScript, _ bool, args []string) {
	var script []modeltest.Reply
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		script = append(script, scriptReply(ts, strings.TrimSpace(line)))
	}
	server := modeltest.Serve(ts.Defer, script...)
	*ts.Value("model").(**modeltest.Server) = server
	ts.Setenv("LODE_MODEL", "openai:scripted")
	ts.Setenv("LODE_BASE_URL", server.URL)
}

func scriptReply(ts *testscript.TestScript, line string) modeltest.Reply {
	switch word, rest, _ := strings.Cut(line, " "); {
	case word == "say":
		text, err := strconv.Unquote(`"` + rest + `"`)
		ts.Check(err)
		return modeltest.Say(text)
	case word == "fail":
		status, err := strconv.Atoi(rest[:3])
		ts.Check(err)
		return modeltest.Reply{Status: status, Text: rest[4:]}
	case strings.Contains(rest, "$CUT"):
		return modeltest.Reply{Choose: func(r modeltest.Request) modeltest.Reply {
			return modeltest.Use(word, strings.ReplaceAll(rest, "$CUT", regexp.MustCompile(`lode:cut-\w+`).FindString(r.Last())))
		}}
	default:
		arguments, others, several := strings.Cut(rest, "} && ")
		if !several {
			return modeltest.Use(word, rest)
		}
		reply := scriptReply(ts, others)
		reply.Calls = append(modeltest.Use(word, arguments+"}").Calls, reply.Calls...)
		return reply
	}
}

func scriptRequest(ts *testscript.TestScript, negated bool, args []string) {
	n, err := strconv.Atoi(args[0])
	ts.Check(err)
	requests := (*ts.Value("model").(**modeltest.Server)).Requests()
	if (n > len(requests)) != negated {
		ts.Fatalf("there were %d requests", len(requests))
	}
	if !negated {
		text := "authorization: " + requests[n-1].Authorization + "\n"
		for _, message := range requests[n-1].Messages {
			text += message.Role + ": " + message.Content + "\n"
		}
		_, err := ts.Stdout().Write([]byte(text))
		ts.Check(err)
	}
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit %s, got %v", args[0], err)
	}
}
