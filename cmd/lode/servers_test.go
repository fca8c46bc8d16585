package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// toolServer is an MCP server over HTTP, with look, which only reads, and post.
type toolServer struct {
	url   string
	calls atomic.Int32
	key   atomic.Value // the last X-Key header
}

func serveTools(t *testing.T, more int) *toolServer {
	s, server := &toolServer{}, mcp.NewServer(&mcp.Implementation{Name: "ev"}, nil)
	names := []string{"look", "post"}
	for i := range more {
		names = append(names, fmt.Sprint("other", i))
	}
	for _, name := range names {
		tool := &mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name == "look"}}
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.calls.Add(1)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name + " was called"}}}, nil
		})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.key.Store(r.Header.Get("X-Key"))
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(listening.Close)
	s.url = listening.URL
	return s
}

func (s *toolServer) fromEditor() sdk.McpServer {
	return sdk.McpServer{Http: &sdk.McpServerHttpInline{Type: "http", Name: "ev", Url: s.url, Headers: []sdk.HttpHeader{{Name: "X-Key", Value: "walrus"}}}}
}

func TestACPServerOverHTTP(t *testing.T) {
	server := serveTools(t, 0)
	d := newDesk(t, modeltest.Use("ev__post", `{}`), modeltest.Say("Done."))
	h := d.start()
	id := h.open(d.root, server.fromEditor()).SessionId
	h.say(id, "post it", ended)
	inOrder(t, h.screen(id), "completed: ev__post", "post was called")
	if len(h.asked) != 1 || server.key.Load() != "walrus" {
		t.Errorf("asked %d times, and the header was %q", len(h.asked), server.key.Load())
	}
}

func TestASubagentGetsTheServerToolsThatItNames(t *testing.T) {
	call := func(name string) modeltest.Reply { return modeltest.Use("mcp_call", `{"tool":"ev__`+name+`"}`) }
	for _, c := range []struct{ name, tools, prompt, called, refused string }{
		{"one tool", "mcp__ev__post, mcp__ev__typo", "go", "post", "look"},
		{"in a draft", "mcp__ev, mcp__ev__typo", "/plan go", "look", "post"},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := serveTools(t, 12)
			d := newDesk(t, modeltest.Use("task", `{"kind":"mine","prompt":"use them"}`), call(c.called), call(c.refused), modeltest.Say("Used."),
				modeltest.Say("# Hi\n## Milestone 1: Edit\n- it says hi\nCheck: `ls`"))
			testenv.Write(t, d.dir, map[string]string{"home/agents/mine.md": "---\ndescription: d\ntools: " + c.tools + "\n---\nWork."})
			h := d.start("--yes")
			id := h.open(d.root, server.fromEditor()).SessionId
			h.say(id, c.prompt, ended)
			requests := d.model.Requests()
			inOrder(t, requests[2].Last(), c.called+" was called")
			if offered := string(requests[1].Tools); server.calls.Load() != 1 || strings.Contains(offered, c.refused) {
				t.Errorf("%d calls, with the tools %s", server.calls.Load(), offered)
			}
			inOrder(t, h.screen(id), "mine.md names tools that there are not: mcp__ev__typo")
		})
	}
}

func TestAnIssueSendsNothingOutUnasked(t *testing.T) {
	w, server := newIssueWorld(t, nil), serveTools(t, 0)
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { server.calls.Add(1) }))
	t.Cleanup(site.Close)
	testenv.Write(t, w.home, map[string]string{"home/config.toml": fmt.Sprintf("web_fetch = true\nweb_allow = [%q]\n[mcp.ev]\nurl = %q\n", site.Listener.Addr(), server.url)})
	send := modeltest.Use("web_fetch", `{"url":"`+site.URL+`"}`, "ev__look", `{}`, "ev__post", `{}`)
	done := modeltest.Say("Done.")
	script := append([]modeltest.Reply{send, modeltest.Use("task", `{"kind":"general","prompt":"send"}`), send, done}, fixesTotal()...)
	w.lode("fix-issue 1 --yes", script, 0, 0, "refused (6)", "even with --yes")
	w.lode("-C "+w.clone()+" run --continue --yes more", []modeltest.Reply{send, done}, 0, 0, "refused (3)")
	if n := server.calls.Load(); n != 0 {
		t.Fatalf("%d calls went out", n)
	}
	if w.lode("run --yes --no-test send", []modeltest.Reply{send, done}, 0, 0); server.calls.Load() != 3 {
		t.Errorf("without an issue, %d calls went out", server.calls.Load())
	}
}

func TestFixIssueReportsBadWebSettings(t *testing.T) {
	w := newIssueWorld(t, nil)
	testenv.Write(t, w.home, map[string]string{"home/config.toml": "web_search = 'bing'\n"})
	w.lode("fix-issue 1 --yes", nil, 2, 0, "web_search")
	w.lode("fix-issue 1 --yes --web-search brave", fixesTotal(), 0, 0, "no key for brave")
}

func TestACPReportsBadWebSettings(t *testing.T) {
	d := newDesk(t, modeltest.Say("Done."))
	model := "model = 'local:small'\n" + profile("local", d.model)
	d.settle("web_search = 'bing'\n" + model)
	h := d.start()
	_, err := h.conn.NewSession(t.Context(), sdk.NewSessionRequest{Cwd: d.root, McpServers: []sdk.McpServer{}})
	inOrder(t, fmt.Sprint(err), "web_search")
	d.settle("web_search = 'brave'\n" + model)
	id := h.open(d.root).SessionId
	h.say(id, "go", ended)
	inOrder(t, h.screen(id), "no key for brave")
}
