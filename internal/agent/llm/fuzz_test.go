package llm

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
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
		`{"error":{"message":"busy","code":429}}`,
		"Reading.\n<tool_call>\n" + `{"name":"read","arguments":{"path":"a"}}`,
	} {
		f.Add(body, uint16(9))
	}
	var pieces atomic.Pointer[[]string]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for _, piece := range *pieces.Load() {
			_, _ = io.WriteString(w, piece)
			w.(http.Flusher).Flush()
		}
	}))
	defer server.Close()
	base, _ := url.Parse(server.URL)
	f.Fuzz(func(t *testing.T, body string, cut uint16) {
		checkRecovery(t, body)
		at := int(cut) % (len(body) + 1)
		for _, model := range []Model{OpenAI{BaseURL: base, Name: "m"}, Anthropic{BaseURL: base, Name: "m"}, Ollama{BaseURL: base, Name: "m"}} {
			ask := func(parts ...string) (reply Reply, shown string, err error) {
				pieces.Store(&parts)
				reply, err = model.Chat(t.Context(), Request{}, func(d Delta) { shown += d.Text })
				return reply, shown, err
			}
			reply, shown, err := ask(body)
			if again, shownAgain, errAgain := ask(body[:at], body[at:]); !reflect.DeepEqual(again, reply) || shownAgain != shown || fmt.Sprint(errAgain) != fmt.Sprint(err) {
				t.Errorf("%T: whole it is %+v, %v, and cut %+v, %v", model, reply, err, again, errAgain)
			}
			// Anthropic's blocks may come in any order, and in kinds that are not kept.
			if _, inBlocks := model.(Anthropic); !inBlocks && shown != reply.Text {
				t.Errorf("%T shows %q of %q", model, shown, reply.Text)
			}
			if _, err := json.Marshal(reply); err != nil {
				t.Errorf("%T: the reply cannot be kept: %v", model, err)
			}
		}
	})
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
