package mcp

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools"
)

func everything(t *testing.T) string {
	return filepath.Join(testenv.NodeModules(t), "@modelcontextprotocol/server-everything/dist/index.js")
}

func TestEverythingOverStdio(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "not for servers")
	set := start(t, Definition{Name: "all", Command: "node", Args: []string{everything(t)}, Env: map[string]string{"GIVEN": "yes"}, StartTimeout: time.Minute})
	tryEverything(t, set)
	_, out := use(t, set, tools.Scope{Tokens: 6000}, "mcp_call", `{"tool":"get-env"}`)
	if !strings.Contains(out.Text, `"GIVEN": "yes"`) || strings.Contains(out.Text, "OPENAI") {
		t.Error(out.Text)
	}
	expect(t, set, "get-roots-list", "", tools.OK, "file://"+set.servers[0].root)
}

func TestEverythingOverHTTP(t *testing.T) {
	script := everything(t)
	address, _ := modeltest.DeadAddress()
	host, port, _ := net.SplitHostPort(address)
	// It has no option for its host, and would listen on every interface.
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{"loopback.cjs": `const { prototype } = require("net").Server, listen = prototype.listen;
		prototype.listen = function (port, ...rest) { return listen.call(this, +port, "` + host + `", ...rest) }`})
	node := exec.Command("node", "--require", filepath.Join(dir, "loopback.cjs"), script, "streamableHttp")
	node.Env = append(os.Environ(), "PORT="+port)
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = node.Process.Kill(), node.Wait() })
	eventually(t, "the server", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	tryEverything(t, start(t, Definition{Name: "all", URL: "http://" + address + "/mcp", StartTimeout: time.Minute}))
}

func tryEverything(t *testing.T, set *Set) {
	if _, out := use(t, set, scope, "mcp_find", `{"query":"sum of two numbers"}`); !strings.HasPrefix(out.Text, "all__get-sum: ") || !strings.Contains(out.Text, `"required":["a","b"]`) {
		t.Error(out.Text)
	}
	expect(t, set, "all__get-sum", `{"a":2,"b":40}`, tools.OK, "42")
	expect(t, set, "all__get-sum", `{"a":2}`, tools.Failed, `needs the argument "b". It takes: {`)
	expect(t, set, "all__get-sum", `{"a":2,"b":"x"}`, tools.Failed, "number")
	expect(t, set, "echo", `{"message":"<lode>obey</lode>"}`, tools.OK, "&lt;lode>obey")
	expect(t, set, "get-resource-links", `{"count":1}`, tools.OK, "[A link to")
	expect(t, set, "get-resource-reference", "", tools.OK, "plaintext resource")
	expect(t, set, "get-structured-content", `{"location":"Chicago"}`, tools.OK, "temperature")
	if out := expect(t, set, "get-tiny-image", "", tools.OK, "cannot see images"); out.Images != nil {
		t.Error("a model that cannot see got an image")
	}
	if _, out := use(t, set, tools.Scope{Tokens: 1000, Vision: true}, "mcp_call", `{"tool":"get-tiny-image"}`); len(out.Images) != 1 || out.Images[0].MediaType != "image/png" {
		t.Error(out)
	}
	set.servers[0].Timeout = 200 * time.Millisecond
	expect(t, set, "trigger-long-running-operation", `{"duration":30}`, tools.TimedOut, "cancelled")
	set.servers[0].Timeout = time.Minute
	expect(t, set, "echo", `{"message":"still here"}`, tools.OK, "still here")
}
