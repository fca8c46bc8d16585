package mcpserver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestFolderOf(t *testing.T) {
	self, _ := os.Hostname()
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{"50%25/x": "", "a b/x": ""})
	for uri, want := range map[string]string{
		"file:///a/b/": "/a/b", "file://localhost/a": "/a", "file:/a": "/a", "file:///a%20b/%C3%A9": "/a b/é", "file:///c# 100%": "/c# 100%",
		"file://localhost.invalid/a": "", "file://": "", "https://example.invalid/a": "", "/a": "/a", "a": "", "": "",
		"FILE:///a": "/a", "file:////a": "/a", "/a:b/100%25": "/a:b/100%25", "vscode-remote://wsl%2Bubuntu/a%20b": "/a b", "file://" + self + "/a": "/a",
		"file://" + dir + "/50%25": dir + "/50%25", dir + "/a%20b": dir + "/a b",
	} {
		if got, ok := folderOf(&mcp.Root{URI: uri}); ok != (want != "") || ok && got != want { //nolint:staticcheck // see roots.go
			t.Errorf("%s: %q, %t; want %q", uri, got, ok, want)
		}
	}
}

func TestASlowIndexIsAnsweredInTime(t *testing.T) {
	release := make(chan struct{})
	weights := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
		http.NotFound(w, r)
	}))
	defer weights.Close()
	for _, variable := range []string{"LODE_HOME", "LODE_INDEX_DIR", "LODE_MODEL_DIR"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("HF_ENDPOINT", weights.URL)
	t.Setenv("HF_HUB_OFFLINE", "")
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{"a.txt": "walrus"})

	requests, request := io.Pipe()
	answers, answer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- Serve(t.Context(), requests, answer, Options{Dir: dir, Patience: time.Second, Notify: func(string) {}, Settings: func(dir string) *config.Settings {
			return config.Load(dir, config.Overrides{"embedder": "default"})
		}})
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: answers, Writer: request}, nil)
	if err != nil {
		t.Fatal(err)
	}
	search := func() string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "search", Arguments: map[string]string{"query": "walrus"}})
		if err != nil {
			return err.Error()
		}
		return result.Content[0].(*mcp.TextContent).Text
	}
	text := search()
	if close(release); !strings.Contains(text, "call again") {
		t.Errorf("while the weights are awaited: %s", text)
	}
	for tries := 0; tries < 30 && strings.Contains(text, "call again"); tries++ {
		text = search()
	}
	if !strings.Contains(text, "a.txt:1") {
		t.Errorf("afterwards: %s", text)
	}
	session.Close()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
