package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestCallsServedOverMCPAreAudited(t *testing.T) {
	p := newPatient(t)
	server := exec.Command("lode", "mcp", "--embedder", "none", "--tools", "read", "-C", p.dir+"/project")
	server.Env = p.env
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, path := range []string{"a.go", "../outside"} {
		if _, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "read", Arguments: map[string]string{"path": path}}); err != nil {
			t.Fatal(err)
		}
	}
	log, err := os.ReadFile(p.dir + "/home/.lode/audit.jsonl")
	const want = `^.*"tool_call".*"effect":"look","subject":"a.go".*"by":"mcp".*\n.*"tool_result".*"status":"ok".*\n.*"path":"../outside".*\n.*"status":"failed".*\n$`
	if !regexp.MustCompile(want).Match(log) {
		t.Errorf("%v: %s", err, log)
	}
}
