package mcp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/tools"
)

// changing has the tool "change", which adds "new", removes "old" and makes "look" one that writes.
func changing(modern bool) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "s"}, nil)
	var add func(name string, readOnly bool)
	add = func(name string, readOnly bool) {
		tool := &sdk.Tool{Name: name, InputSchema: object{"type": "object"}, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}}
		server.AddTool(tool, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			if name == "change" {
				server.RemoveTools("old")
				add("look", false)
				add("new", false)
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name + " ran"}}}, nil
		})
	}
	add("change", false)
	add("old", false)
	add("look", true)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if modern && method == "initialize" {
				return nil, sdk.ResourceNotFoundError("initialize")
			}
			return next(ctx, method, request)
		}
	})
	return server
}

func TestToolsThatChangeAreFollowed(t *testing.T) {
	overHTTP := func(modern bool, onGet http.HandlerFunc) Definition {
		server := changing(modern)
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: modern})
		return Definition{Name: "s", URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && onGet != nil {
				onGet(w, r)
			} else {
				handler.ServeHTTP(w, r)
			}
		})}
	}
	for name, c := range map[string]struct {
		Definition
		protocol string
		deaf     bool
	}{
		"stdio":         {unruly("changing"), "2025-11-25", false},
		"modern stdio":  {unruly("changing modern"), "2026-07-28", false},
		"http":          {overHTTP(false, nil), "2025-11-25", false},
		"modern http":   {overHTTP(true, nil), "2026-07-28", false},
		"no stream":     {overHTTP(false, http.NotFound), "2025-11-25", true},
		"silent stream": {overHTTP(false, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), "2025-11-25", true},
	} {
		t.Run(name, func(t *testing.T) {
			set := start(t, c.Definition)
			if err := set.Statuses()[0].Err; err != nil {
				t.Fatal(err)
			}
			conn := set.servers[0].conn
			if got := conn.session.InitializeResult().ProtocolVersion; got != c.protocol {
				t.Fatalf("the protocol is %s", got)
			}
			eventually(t, "the stream", func() bool { return conn.deaf.Load() == c.deaf })
			offered, readOnly := set.Tools(8000, false), set.Tools(8000, true)
			prepare := func(among []tools.Tool, name, arguments string) (tools.Action, error) {
				return among[slices.IndexFunc(among, func(tool tools.Tool) bool { return tool.Name == name })].Prepare(scope, arguments)
			}
			call := func(name, arguments, want string) tools.Action {
				t.Helper()
				action, err := prepare(offered, name, arguments)
				if err != nil {
					t.Fatal(err)
				}
				if out, _ := action.Run(t.Context()); !strings.Contains(out.Text, want) {
					t.Errorf("%s %s gives %q, want %q", name, arguments, out.Text, want)
				}
				return action
			}
			approved := call("s__look", "", "look ran")
			change := call("s__change", "", "change ran")
			eventually(t, "the notice", func() bool { return conn.stale() || set.current().named("new") != nil })

			if out, _ := approved.Run(t.Context()); out.Status != tools.Failed || !strings.Contains(out.Text, "was not sent") {
				t.Errorf("a call that was approved before the change gives %q", out.Text)
			}
			call("mcp_find", `{"query":"new"}`, "s__new: ")
			call("mcp_call", `{"tool":"s__new"}`, "new ran")
			if again := call("mcp_call", `{"tool":"s__look"}`, "look ran"); again.Grant == approved.Grant || again.Effect != tools.Invokes {
				t.Errorf("the changed tool is %+v", again)
			}
			if again := call("s__change", "", "change ran"); again.Grant != change.Grant {
				t.Errorf("an unchanged tool has the grant %q", again.Grant)
			}
			if _, err := prepare(offered, "s__old", ""); err == nil || !strings.Contains(err.Error(), "removed") {
				t.Errorf("a tool that went: %v", err)
			}
			for name, arguments := range map[string]string{"s__look": "", "mcp_call": `{"tool":"s__new"}`} {
				if _, err := prepare(readOnly, name, arguments); err == nil {
					t.Errorf("a read-only conversation can call %s %s", name, arguments)
				}
			}
		})
	}
}

func TestAStreamThatIsCutLosesNoChange(t *testing.T) {
	server := changing(false)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	var cut atomic.Bool
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && cut.Load() {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(listening.Close)
	set := start(t, Definition{Name: "s", URL: listening.URL})
	conn := set.servers[0].conn
	eventually(t, "the stream", func() bool { return !conn.deaf.Load() })
	cut.Store(true)
	listening.CloseClientConnections()
	eventually(t, "its end", conn.deaf.Load)
	http.DefaultClient.CloseIdleConnections()
	expect(t, set, "change", "", tools.OK, "change ran\n[The MCP tools have changed. New: s__new. Changed: s__look. Gone: s__old.]")
	cut.Store(false)
	eventually(t, "a new stream", func() bool { return !conn.deaf.Load() })
}
