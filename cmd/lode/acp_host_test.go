package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// desk is a user's home with one project, and a scripted model.
type desk struct {
	t         *testing.T
	dir, root string
	env       []string
	model     *modeltest.Server
	offers    sdk.ClientCapabilities // by the hosts that it starts
}

const greeter = "def greet(name):\n    return 'hello ' + name\n"

func newDesk(t *testing.T, script ...modeltest.Reply) *desk {
	t.Parallel()
	dir := t.TempDir()
	d := &desk{t: t, dir: dir, root: filepath.Join(dir, "project"), model: modeltest.Serve(t.Cleanup, script...)}
	d.env = append(agentEnv(t, dir), "PATH="+os.Getenv("PATH"), "HOME="+dir, "LODE_RETRIEVAL=bm25", "LODE_SANDBOX=none")
	testenv.Write(t, d.root, map[string]string{"greet.py": greeter})
	d.settle("model = 'local:small'\n" + profile("local", d.model))
	return d
}

func profile(name string, model *modeltest.Server) string {
	return fmt.Sprintf("[profiles.%s]\nformat = 'openai'\nbase_url = %q\n[profiles.%[1]s.models.small]\nwindow = 16000\nvision = true\n", name, model.URL)
}

func (d *desk) settle(settings string) {
	testenv.Write(d.t, d.dir, map[string]string{"home/config.toml": settings})
}

func (d *desk) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(d.root, name))
	return string(text)
}

func (d *desk) lode(args ...string) *exec.Cmd {
	cmd := exec.Command("lode", args...)
	cmd.Dir, cmd.Env = d.dir, d.env
	return cmd
}

// editorHost is a client of lode acp, which keeps what it is shown as an editor would.
type editorHost struct {
	sdk.Client
	*desk
	conn *sdk.ClientSideConnection
	quit func()

	mu      sync.Mutex
	answer  func(context.Context, sdk.RequestPermissionRequest) string // an option's id; nil allows once
	asked   []sdk.RequestPermissionRequest
	updates map[sdk.SessionId][]sdk.SessionUpdate
}

func (d *desk) start(flags ...string) *editorHost {
	t, h := d.t, &editorHost{desk: d, updates: map[sdk.SessionId][]sdk.SessionUpdate{}}
	cmd := d.lode(append([]string{"acp", "--remember=false"}, flags...)...)
	var stdout, stderr bytes.Buffer
	in := must[io.WriteCloser](t)(cmd.StdinPipe())
	out, feed := io.Pipe()
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&stdout, feed), &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	h.conn = sdk.NewClientSideConnection(h, in, out)
	h.conn.SetLogger(slog.New(slog.DiscardHandler))
	h.quit = sync.OnceFunc(func() {
		in.Close()
		if err := cmd.Wait(); err != nil || stderr.Len() > 0 {
			t.Errorf("lode acp ended with %v:\n%s", err, &stderr)
		}
		feed.Close()
		for line := range strings.Lines(stdout.String()) {
			if !strings.HasPrefix(line, `{"jsonrpc":"2.0",`) || !json.Valid([]byte(line)) {
				t.Errorf("not protocol: %s", line)
			}
		}
	})
	t.Cleanup(h.quit)
	must[sdk.InitializeResponse](t)(h.conn.Initialize(t.Context(), sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientCapabilities: d.offers}))
	return h
}

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (h *editorHost) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.updates[n.SessionId] = append(h.updates[n.SessionId], n.Update)
	return nil
}

func (h *editorHost) RequestPermission(ctx context.Context, req sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	h.mu.Lock()
	h.asked = append(h.asked, req)
	answer := h.answer
	h.mu.Unlock()
	choice := "once"
	if answer != nil {
		choice = answer(ctx, req)
	}
	if choice == "" {
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(sdk.PermissionOptionId(choice))}, nil
}

func (h *editorHost) answerWith(answer func(context.Context, sdk.RequestPermissionRequest) string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answer = answer
}

func (h *editorHost) open(dir string, servers ...sdk.McpServer) sdk.NewSessionResponse {
	h.t.Helper()
	return must[sdk.NewSessionResponse](h.t)(h.conn.NewSession(h.t.Context(), sdk.NewSessionRequest{Cwd: dir, McpServers: append([]sdk.McpServer{}, servers...)}))
}

func (h *editorHost) load(id sdk.SessionId, dir string) (sdk.LoadSessionResponse, error) {
	return h.conn.LoadSession(h.t.Context(), sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: []sdk.McpServer{}})
}

func (h *editorHost) prompt(id sdk.SessionId, blocks ...sdk.ContentBlock) (sdk.PromptResponse, error) {
	return h.conn.Prompt(h.t.Context(), sdk.PromptRequest{SessionId: id, Prompt: blocks})
}

func (h *editorHost) say(id sdk.SessionId, text string, want sdk.StopReason) {
	h.t.Helper()
	if response, err := h.prompt(id, sdk.TextBlock(text)); err != nil || response.StopReason != want {
		h.t.Fatalf("%q ended with %q, %v; want %s\n%s", text, response.StopReason, err, want, h.screen(id))
	}
}

func (h *editorHost) choose(id sdk.SessionId, option, value string) (sdk.SetSessionConfigOptionResponse, error) {
	return h.conn.SetSessionConfigOption(h.t.Context(), sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: id, ConfigId: sdk.SessionConfigId(option), Value: sdk.SessionConfigValueId(value)},
	})
}

// screen is a line for each message, plan and tool call, the calls as they last stood.
func (h *editorHost) screen(id sdk.SessionId) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var lines []string
	rows, calls := map[sdk.ToolCallId]int{}, map[sdk.ToolCallId]map[string]any{}
	for _, update := range h.updates[id] {
		var fields map[string]any
		_ = json.Unmarshal(must[[]byte](h.t)(json.Marshal(update)), &fields)
		switch kind := fields["sessionUpdate"].(string); kind {
		case "user_message_chunk", "agent_message_chunk", "agent_thought_chunk":
			lead := strings.TrimSuffix(strings.TrimSuffix(kind, "_chunk"), "_message") + ": "
			if len(lines) == 0 || !strings.HasPrefix(lines[len(lines)-1], lead) {
				lines = append(lines, lead)
			}
			text, _ := fields["content"].(map[string]any)["text"].(string)
			lines[len(lines)-1] += text
		case "tool_call", "tool_call_update":
			call := sdk.ToolCallId(fields["toolCallId"].(string))
			if kind == "tool_call" {
				rows[call], calls[call], lines = len(lines), fields, append(lines, "")
			}
			c := calls[call]
			for name, value := range fields {
				c[name] = value
			}
			lines[rows[call]] = fmt.Sprintf("%s %s: %s %s %s", c["kind"], c["status"], c["title"], asJSON(c["locations"]), asJSON(c["content"]))
		case "usage_update":
		default:
			delete(fields, "sessionUpdate")
			lines = append(lines, kind+": "+asJSON(fields))
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), h.dir, "")
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// inOrder fails unless text has each of the parts, one after another.
func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}
