package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/tools"
)

// TestMain lets the test binary be a server, or a program that uses one.
func TestMain(m *testing.M) {
	switch manner := os.Getenv("LODE_MANNER"); manner {
	case "":
		os.Setenv("LODE_HOME", os.DevNull) // where nobody is signed in
		os.Exit(m.Run())
	case "parent":
		set := Start(context.Background(), ".", []Definition{unruly("stubborn")})
		action, _ := set.current().named("spawn").prepare(scope, "")
		out, _ := action.Run(context.Background())
		fmt.Println(out.Text)
		time.Sleep(time.Minute)
	case "changing", "changing modern":
		_ = changing(manner != "changing").Run(context.Background(), &sdk.StdioTransport{})
	default:
		misbehave(manner)
	}
}

func unruly(manner string) Definition {
	self, _ := os.Executable()
	return Definition{Name: "s", Command: self, Env: map[string]string{"LODE_MANNER": manner, "GORACE": "atexit_sleep_ms=0"}, StartTimeout: time.Minute}
}

func misbehave(manner string) {
	switch manner {
	case "silent":
		time.Sleep(time.Minute)
	case "dies":
		fmt.Fprintf(os.Stderr, "%s\n\x1b[2Jbad token %s\n", strings.Repeat("log\n", 5000), os.Getenv("WORD"))
		os.Exit(3)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(5 * time.Minute)
	}
	fmt.Println("a banner, which is no message")
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == nil {
			continue
		}
		answer := func(result string) {
			fmt.Printf("{\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}\r\n", request.ID, result)
		}
		switch {
		case request.Method == "initialize" && manner == "modern":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`+"\n", request.ID)
		case request.Method == "server/discover" && manner == "modern":
			answer(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
		case request.Method == "initialize" && manner == "ancient":
			answer(`{"protocolVersion":"1999-01-01"}`)
		case request.Method == "initialize":
			answer(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`)
		case request.Method == "tools/list" && manner == "pages":
			answer(`{"tools":[],"nextCursor":"more"}`)
		case request.Method == "tools/list":
			var listed []string
			for name := range strings.FieldsSeq("ok hang deaf crash stdout stderr notes pings giant swarm null spawn") {
				listed = append(listed, `{"name":"`+name+`","inputSchema":{"type":"object"}}`)
			}
			answer(`{"tools":[` + strings.Join(listed, ",") + `]}`)
		case request.Method == "tools/call":
			act(request.Params.Name, answer)
		default:
			return
		}
	}
}

func act(tool string, answer func(string)) {
	say := func(text string) { answer(`{"content":[{"type":"text","text":"` + text + `"}]}`) }
	flood := func(to *os.File, text string) {
		for text = strings.Repeat(text, 1000); ; {
			fmt.Fprint(to, text)
		}
	}
	switch tool {
	case "ok":
		say("fine")
	case "deaf":
		say("fine")
		time.Sleep(time.Minute)
	case "crash":
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(7)
	case "stdout":
		flood(os.Stdout, "y\n")
	case "stderr":
		flood(os.Stderr, "a line of log\n")
	case "notes":
		flood(os.Stdout, `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"`+strings.Repeat("x", 4000)+"\"}}\n")
	case "pings":
		for i := 0; ; i++ {
			fmt.Printf(`{"jsonrpc":"2.0","method":"ping","id":%d}`+"\n", i)
		}
	case "giant":
		flood(os.Stdout, `{"endless`)
	case "swarm":
		answer(`{"content":[` + strings.Repeat("{},", maxValues) + `{}]}`)
	case "null":
		answer(`{"content":[null]}`)
	case "spawn":
		child := exec.Command("sleep", "300")
		_ = child.Start()
		say(fmt.Sprint(os.Getpid(), child.Process.Pid))
	}
}

var scope = tools.Scope{Tokens: 1000}

func start(t *testing.T, definitions ...Definition) *Set {
	set := Start(t.Context(), t.TempDir(), definitions)
	t.Cleanup(set.Close)
	return set
}

// use calls one of the tools that a model with a window of 8,000 is offered.
func use(t *testing.T, set *Set, scope tools.Scope, name, arguments string) (tools.Action, tools.Output) {
	t.Helper()
	offered := set.Tools(8000, false)
	at := slices.IndexFunc(offered, func(tool tools.Tool) bool { return tool.Name == name })
	if at < 0 {
		t.Fatalf("%s is not offered: %+v", name, set.Statuses())
	}
	action, err := offered[at].Prepare(scope, arguments)
	if err != nil {
		return action, tools.Output{Status: tools.Failed, Text: err.Error()}
	}
	out, err := action.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return action, out
}

func expect(t *testing.T, set *Set, tool, arguments string, status tools.Status, text string) tools.Output {
	t.Helper()
	_, out := use(t, set, scope, "mcp_call", fmt.Sprintf(`{"tool":%q,"arguments":%q}`, tool, arguments))
	if out.Status != status || !strings.Contains(out.Text, text) {
		t.Errorf("%s: %s %q, want %s with %q", tool, out.Status, out.Text, status, text)
	}
	return out
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("still waiting for", what)
		}
	}
}
