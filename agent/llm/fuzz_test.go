package llm

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
)

// One input stands for the body of each provider's answer, and for a text with calls in it.
func FuzzReply(f *testing.F) {
	for _, body := range []string{
		`data: {"choices":[{"delta":{"content":"é","reasoning_details":[{"type":"t","text":"a"}],"tool_calls":[{"index":0,"id":"c","function":{"name":"read","arguments":"{"}}]}}]}` + "\r\n\n" +
			`data: {"choices":[{"delta":{"reasoning":"r"},"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}` + "\ndata: [DONE]\n",
		"event: e\n" + `data: {"type":"content_block_start","content_block":{"type":"text"}}` + "\n" +
			`data: {"type":"content_block_delta","delta":{"text":"a"}}` + "\n" + `data: {"type":"message_delta","delta":{"stop_reason":"end_turn"}}`,
		`{"type":"message","content":[{"type":"thinking","thinking":"t","signature":"s"},{"type":"tool_use","name":"read","input":{}}],"stop_reason":"tool_use"}`,
		`{"message":{"content":"a","tool_calls":[{"function":{"name":"read","arguments":{"path":"a"}}}]}}` + "\n" + `{"done":true}`,
		`data: {"type":"response.output_text.delta","delta":"a"}` + "\n" + `data: {"type":"response.completed","response":{"output":[` +
			`{"type":"reasoning","encrypted_content":"e"},{"type":"function_call","name":"read","arguments":"{}"}]}}`,
		`{"error":{"message":"busy","code":429}}`,
		"Reading.\n<tool_call>\n" + `{"name":"read","arguments":{"path":"a"}}`,
	} {
		f.Add(body)
	}
	var served atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, served.Load().(string))
	}))
	defer server.Close()
	base, _ := url.Parse(server.URL)
	f.Fuzz(func(t *testing.T, body string) {
		checkRecovery(t, body)
		if whole, cut := gather(t, strings.NewReader, body), gather(t, bytewise, body); whole != cut {
			t.Errorf("whole it gives %s, and byte by byte %s", whole, cut)
		}
		// Ollama's client is slow to set up, so it gets only what may be a whole reply.
		if strings.HasSuffix(body, `{"done":true}`) {
			served.Store(body)
			shown := ""
			if reply, _ := (Ollama{BaseURL: base, Name: "m"}).Chat(t.Context(), Request{}, func(d Delta) { shown += d.Text }); shown != reply.Text {
				t.Errorf("%q is shown of %q", shown, reply.Text)
			}
		}
	})
}

func bytewise(body string) io.Reader { return iotest.OneByteReader(strings.NewReader(body)) }

// gather describes what body comes to in each format that comes as events.
func gather[R io.Reader](t *testing.T, open func(string) R, body string) string {
	shown := ""
	show := func(d Delta) { shown += d.Text }
	c, g := completion{status: http.StatusOK, stream: show}, anthropicStream{status: http.StatusOK, stream: show}
	errOpenAI := readEvents("", open(body), c.add, func() bool { return c.finish != "" })
	if shown != c.reply().Text {
		t.Errorf("%q is shown of %q", shown, c.reply().Text)
	}
	errAnthropic := readEvents("", open(body), g.add, func() bool { return g.stop != "" })
	r := responsesStream{status: http.StatusOK, stream: show}
	errResponses := readEvents("", open(body), r.add, func() bool { return r.ending != "" })
	replies, err := json.Marshal([]any{c.reply(), g.reply(), g.layout(), r.reply(), r.layout()})
	if err != nil {
		t.Errorf("a reply cannot be kept: %v", err)
	}
	return fmt.Sprintf("%s %q %v %v %v", replies, shown, errOpenAI, errAnthropic, errResponses)
}

func checkRecovery(t *testing.T, text string) {
	before, calls := RecoverCalls(text, []Tool{{Name: "read"}})
	if !strings.Contains(text, before) || calls == nil && before != text {
		t.Errorf("the text before %v is %q", calls, before)
	}
	for _, call := range calls {
		if call.Name != "read" || call.Arguments == "" {
			t.Errorf("%+v is no call of a tool", call)
		}
	}
}
