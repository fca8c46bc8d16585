package llm_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/testkit/modeltest"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

type opener func(*url.URL) llm.Model

var formats = map[string]opener{
	"openai":    func(base *url.URL) llm.Model { return llm.OpenAI{BaseURL: base, Name: "m"} },
	"responses": func(base *url.URL) llm.Model { return llm.Responses{BaseURL: base, Name: "m"} },
	"anthropic": func(base *url.URL) llm.Model { return llm.Anthropic{BaseURL: base, Name: "m"} },
	"ollama":    func(base *url.URL) llm.Model { return llm.Ollama{BaseURL: base, Name: "m", Window: 8192} },
}

var (
	hello    = llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Hello"}}}
	readTool = llm.Tool{Name: "read", Description: "Show a file.", Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}
)

type endpoint struct {
	base   *url.URL
	bodies chan string
}

// respond serves body, flushed in pieces of the given size.
func respond(t *testing.T, status int, body string, piece int) endpoint {
	bodies := make(chan string, 32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		bodies <- string(sent)
		w.WriteHeader(status)
		for part := range slices.Chunk([]byte(body), piece) {
			_, _ = w.Write(part)
			w.(http.Flusher).Flush()
		}
	}))
	t.Cleanup(server.Close)
	return endpoint{address(t, server.URL), bodies}
}

func address(t *testing.T, text string) *url.URL {
	base, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return base
}

func ignore(llm.Delta) {}

func events(chunks ...string) string {
	return "data: " + strings.Join(chunks, "\r\n\r\n: comment\r\ndata:") + "\r\n\r\ndata: [DONE]\r\n\r\n"
}

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func TestCallsAreAssembled(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	for name, c := range map[string]struct {
		fragments []string
		want      []llm.Call
	}{
		"interleaved fragments": {
			[]string{`"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}`, `"index":1,"id":"b","function":{"name":"g","arguments":"{}"}`, `"index":0,"function":{"arguments":":1}"}`},
			[]llm.Call{{ID: "a", Name: "f", Arguments: `{"x":1}`}, {ID: "b", Name: "g", Arguments: "{}"}},
		},
		"no index and no id": {
			[]string{`"function":{"name":"f","arguments":"{}"}`, `"function":{"name":"f","arguments":"{\"x\":2}"}`},
			[]llm.Call{{Name: "f", Arguments: "{}"}, {Name: "f", Arguments: `{"x":2}`}},
		},
		"one index for all": {
			[]string{`"index":0,"id":"a","function":{"name":"f","arguments":"{}"}`, `"index":0,"id":"b","function":{"name":"g","arguments":"{}"}`},
			[]llm.Call{{ID: "a", Name: "f", Arguments: "{}"}, {ID: "b", Name: "g", Arguments: "{}"}},
		},
		"the name in every fragment": {
			[]string{`"index":0,"id":"a","function":{"name":"f","arguments":"{"}`, `"index":0,"id":"a","function":{"name":"f","arguments":"}"}`},
			[]llm.Call{{ID: "a", Name: "f", Arguments: "{}"}},
		},
		"arguments as an object, on a long line": {
			[]string{`"id":"a","function":{"name":"f","arguments":{"x":"` + long + `"}}`},
			[]llm.Call{{ID: "a", Name: "f", Arguments: `{"x":"` + long + `"}`}},
		},
	} {
		var chunks []string
		for _, fragment := range c.fragments {
			chunks = append(chunks, delta(`"tool_calls":[{`+fragment+`}]`))
		}
		reply, err := formats["openai"](respond(t, 200, events(chunks...), 4096).base).Chat(t.Context(), hello, ignore)
		if err != nil || !reflect.DeepEqual(reply.Calls, c.want) {
			t.Errorf("%s: got %.200v, %v", name, reply.Calls, err)
		}
	}
}

func TestWhatAProviderWantsBackGoesBack(t *testing.T) {
	server := respond(t, 200, events(
		delta(`"reasoning_content":"because"`),
		delta(`"tool_calls":[{"id":"a","extra_content":{"signature":"s"},"function":{"name":"read","arguments":"{torn"}}]`),
	), 4096)
	model := formats["openai"](server.base)
	reply, err := model.Chat(t.Context(), hello, ignore)
	if err != nil {
		t.Fatal(err)
	}
	<-server.bodies
	result := llm.Message{Role: llm.ToolResult, CallID: "a", Tool: "read", Text: "<b>"}
	if _, err := model.Chat(t.Context(), llm.Request{Messages: []llm.Message{reply.Message, result}}, ignore); err != nil {
		t.Fatal(err)
	}
	sent := <-server.bodies
	for _, want := range []string{`"reasoning_content":"because"`, `"extra_content":{"signature":"s"}`, `"arguments":"{}"`, `"tool_call_id":"a"`, `"<b>"`} {
		if !strings.Contains(sent, want) {
			t.Errorf("%s is not in %s", want, sent)
		}
	}
}

func TestOllamaIsToldNotToDropMessages(t *testing.T) {
	server := respond(t, 200, `{"done":true}`, 4096)
	if _, err := formats["ollama"](server.base).Chat(t.Context(), llm.Request{System: "s", Tools: []llm.Tool{readTool}}, ignore); err != nil {
		t.Fatal(err)
	}
	sent := <-server.bodies
	for _, want := range []string{`"num_ctx":8192`, `"truncate":false`, `"shift":false`, `"required":["path"]`, `"role":"system"`} {
		if !strings.Contains(sent, want) {
			t.Errorf("%s is not in %s", want, sent)
		}
	}
}

func TestBadResponsesNameTheCause(t *testing.T) {
	for _, c := range []struct {
		format string
		status int
		body   string
		want   string
	}{
		{"openai", 200, "data: " + delta(`"content":"half"`) + "\n\n", "broke off"},
		{"openai", 200, "<html>Welcome</html>", "not a chat completion"},
		{"openai", 200, "", "not a chat completion"},
		{"openai", 502, "<html>\n Gateway down</html>", "502 Bad Gateway: a web page (Gateway down)"},
		{"openai", 400, `{"error":"no such thing"}`, "400 Bad Request: no such thing"},
		{"openai", 429, `{"error":{"message":"upstream","metadata":{"raw":"slow down"}}}`, "upstream: slow down"},
		{"openai", 200, "data: " + delta(`"content":"half"`) + "\n\ndata: {\"cho", "broke off"},
		{"openai", 200, "data: nonsense\n\ndata: [DONE]\n\n", "not a chat completion"},
		{"openai", 400, "[{\n\"error\":{\"message\":\"in a list\"}}\n]", "Bad Request: in a list"},
		{"anthropic", 200, "event: message_start\n", "broke off"},
		{"anthropic", 200, `{"choices":[]}`, "not in Anthropic's format"},
		{"anthropic", 502, "Gateway down", "502 Bad Gateway: Gateway down"},
		{"ollama", 200, `{"message":{"content":"half"}}` + "\n", "broke off"},
		{"ollama", 200, `{"error":"out of memory"}` + "\n", "out of memory"},
	} {
		_, err := formats[c.format](respond(t, c.status, c.body, 4096).base).Chat(t.Context(), hello, ignore)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %q: got %v, want %q", c.format, c.body, err, c.want)
		}
	}
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	for format, open := range formats {
		_, err := open(address(t, "http://me:password@"+dead)).Chat(t.Context(), hello, ignore)
		if err == nil || !strings.Contains(err.Error(), "cannot reach") || strings.Contains(err.Error(), "password") {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestRecoverCalls(t *testing.T) {
	const call = `{"name": "read", "arguments": {"path":"a"}}`
	for text, want := range map[string]struct {
		before string
		calls  int
	}{
		call:                                        {"", 1},
		"Look.\n```json\n" + call + "\n```":         {"Look.", 1},
		"<tool_call>" + call + "</tool_call>":       {"", 1},
		"[" + call + ", " + call + "]":              {"", 2},
		`{"name":"read","parameters":{"path":"a"}}`: {"", 1},
		"You could send " + call:                    {"You could send " + call, 0},
		`{"name":"other","arguments":{}}`:           {`{"name":"other","arguments":{}}`, 0},
		`{"name":"read","version":"1"}`:             {`{"name":"read","version":"1"}`, 0},
		`{"name":"read","arguments":{`:              {`{"name":"read","arguments":{`, 0},
	} {
		before, calls := llm.RecoverCalls(text, []llm.Tool{readTool})
		if before != want.before || len(calls) != want.calls || want.calls > 0 && calls[0].Arguments != `{"path":"a"}` {
			t.Errorf("%s: got %q, %v", text, before, calls)
		}
	}
}

func TestRealOllama(t *testing.T) {
	model := llm.Ollama{BaseURL: address(t, modeltest.Ollama(t)), Name: "lode-chat", Window: 8192}
	if abilities, err := model.Abilities(t.Context()); err != nil || abilities != (llm.Abilities{Tools: true, Window: 8192}) {
		t.Errorf("abilities: %+v, %v", abilities, err)
	}

	question := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "What is the capital of France?"}}}
	pieces := 0
	plain, err := model.Chat(t.Context(), question, func(llm.Delta) { pieces++ })
	if err != nil || !strings.Contains(plain.Text, "Paris") || pieces < 2 || plain.Usage.Input == 0 || plain.Usage.Output == 0 {
		t.Fatalf("got %+v in %d pieces, %v", plain, pieces, err)
	}

	question.Tools = []llm.Tool{readTool}
	question.Messages = append(question.Messages,
		llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "read", Arguments: `{"path":"atlas.txt"}`}}},
		llm.Message{Role: llm.ToolResult, CallID: "a", Tool: "read", Text: "France: Paris"})
	if reply, err := model.Chat(t.Context(), question, ignore); err != nil || reply.Usage.Input < plain.Usage.Input+50 {
		t.Errorf("the tool, call and result did not reach the prompt: %+v, %v", reply, err)
	}

	question.Messages[0].Text = strings.Repeat("one two three ", 4000)
	if _, err := model.Chat(t.Context(), question, ignore); !errors.Is(err, llm.ErrOverflow) {
		t.Errorf("overflow: %v", err)
	}

	compatible := llm.OpenAI{BaseURL: model.BaseURL.JoinPath("v1"), Name: model.Name}
	if reply, err := compatible.Chat(t.Context(), hello, ignore); err != nil || reply.Text == "" || reply.Usage.Input == 0 {
		t.Errorf("through the OpenAI-compatible API: %+v, %v", reply, err)
	}

	messages := llm.Anthropic{BaseURL: model.BaseURL, Name: model.Name, MaxOutput: 16}
	question.Messages[0].Text = "What is the capital of France?"
	if reply, err := messages.Chat(t.Context(), question, ignore); err != nil || reply.Usage.Input < plain.Usage.Input+50 || reply.Usage.Output == 0 {
		t.Errorf("through the Anthropic-compatible API: %+v, %v", reply, err)
	}

	model.Thinking = "high"
	if _, err := model.Chat(t.Context(), hello, ignore); err == nil || !strings.Contains(err.Error(), "does not support thinking") {
		t.Errorf("asked to think: %v", err)
	}

	model.Name = "absent"
	if _, err := model.Abilities(t.Context()); !errors.Is(err, llm.ErrUnknownModel) {
		t.Errorf("unknown model: %v", err)
	}
}
