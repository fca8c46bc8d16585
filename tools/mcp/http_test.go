package mcp

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/tools"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// echoing serves tools that answer with their name and arguments.
func echoing(listed ...*sdk.Tool) http.HandlerFunc {
	server := sdk.NewServer(&sdk.Implementation{Name: "s"}, &sdk.ServerOptions{PageSize: 7, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
	for _, tool := range listed {
		server.AddTool(tool, func(_ context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: call.Params.Name + string(call.Params.Arguments)}}}, nil
		})
	}
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil).ServeHTTP
}

func TestFaultsOverHTTP(t *testing.T) {
	endless := func(status int, kind, text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.WriteHeader(status)
			for err := error(nil); err == nil; {
				_, err = fmt.Fprint(w, strings.Repeat(text, 1000))
			}
		}
	}
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another origin was followed") })
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"json":     {endless(200, "application/json", "    "), "16 MiB"},
		"events":   {endless(200, "text/event-stream", ": "+strings.Repeat("x", 100)+"\n\n"), "16 MiB"},
		"error":    {endless(400, "text/plain", "oops"), "16 MiB"},
		"page":     {endless(200, "text/html", "<p>"), "text/html"},
		"absent":   {http.NotFound, "Not Found"},
		"locked":   {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }, "lode mcp login"},
		"redirect": {http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP, "redirects to " + elsewhere},
	} {
		if err := start(t, Definition{URL: serve(t, c.handler), StartTimeout: time.Minute}).Statuses()[0].Err; !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	dead, _ := modeltest.DeadAddress()
	silent := serve(t, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	statuses := start(t, Definition{URL: "http://hunter2:hunter2@" + dead + "/hunter2?hunter2"}, Definition{URL: silent, StartTimeout: 100 * time.Millisecond}).Statuses()
	if got := fmt.Sprint(statuses); !strings.Contains(got, "cannot be reached") || !strings.Contains(got, "in 100ms") || strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

func TestAServerThatForgetsTheSessionIsJoinedAgain(t *testing.T) {
	var handler atomic.Value
	restart := func() { handler.Store(echoing(&sdk.Tool{Name: "a", InputSchema: object{"type": "object"}})) }
	restart()
	set := start(t, Definition{Name: "s", Headers: map[string]string{"Authorization": "Bearer x"}, URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer x" {
			t.Error("a request lacks the header")
		}
		handler.Load().(http.HandlerFunc)(w, r)
	})})
	for range maxRestarts + 2 {
		if _, out := use(t, set, scope, "s__a", `{"n": 12345678901234567890}`); out.Status != tools.OK || out.Text != `a{"n":12345678901234567890}` {
			t.Error(out)
		}
		restart()
	}
}
