package llm_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
)

func itemDone(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }

const (
	reasoningItem = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"One."}],"encrypted_content":"SECRET"}`
	messageItem   = `{"type":"message","id":"msg_1","phase":"commentary","content":[{"type":"output_text","text":"Look."}]}`
	callItem      = `{"type":"function_call","id":"fc_1","call_id":"call_1","name":"read","arguments":"{\"path\":\"a\"}"}`
	completed     = `{"type":"response.completed","response":{"status":"completed","error":null,"incomplete_details":null,` +
		`"usage":{"input_tokens":1000,"input_tokens_details":{"cached_tokens":800},"output_tokens":50,"total_tokens":1050}}}`
)

var responsesEvents = []string{
	`{"type":"response.created","response":{"status":"in_progress","usage":null}}`,
	`{"type":"response.output_item.added","item":{"type":"reasoning","id":"rs_1","encrypted_content":"PARTIAL"}}`,
	`{"type":"response.reasoning_summary_part.added"}`, `{"type":"response.reasoning_summary_text.delta","delta":"One."}`,
	`{"type":"response.reasoning_summary_part.added"}`, `{"type":"response.reasoning_summary_text.delta","delta":"Two."}`,
	itemDone(reasoningItem),
	`{"type":"response.output_text.delta","delta":"Lo"}`, `{"type":"response.output_text.delta","delta":"ok."}`,
	itemDone(messageItem),
	`{"type":"response.function_call_arguments.delta","delta":"{"}`,
	itemDone(callItem),
	completed,
}

func TestResponsesAreRead(t *testing.T) {
	whole := `{"status":"completed","output":[` + reasoningItem + "," + messageItem + "," + callItem + `],` +
		`"usage":{"input_tokens":1000,"input_tokens_details":{"cached_tokens":800},"output_tokens":50}}`
	for body, reasoning := range map[string]string{anthropicEvents(responsesEvents...): "One.\n\nTwo.", whole: "One."} {
		var shown llm.Delta
		reply, err := llm.Responses{BaseURL: respond(t, 200, body, 7).base}.Chat(t.Context(), hello, func(d llm.Delta) {
			shown.Text, shown.Reasoning = shown.Text+d.Text, shown.Reasoning+d.Reasoning
		})
		if err != nil || shown != (llm.Delta{Text: "Look.", Reasoning: reasoning}) || reply.Text != shown.Text || reply.Reasoning != reasoning ||
			fmt.Sprint(reply.Calls) != `[{call_1 read {"path":"a"} map[]}]` || reply.Usage != (llm.Usage{Input: 1000, Output: 50, Cached: 800}) {
			t.Errorf("got %+v, %v after showing %+v", reply, err, shown)
		}
	}
}

func TestEncryptedReasoningGoesBackOnlyToItsModel(t *testing.T) {
	server := respond(t, 200, anthropicEvents(responsesEvents...), 4096)
	model := llm.Responses{BaseURL: server.base, Name: "m", Thinking: "high"}
	first := llm.Request{System: "s", Tools: []llm.Tool{readTool}, Messages: hello.Messages}
	reply, sent := server.send(t, model, first)
	holds(t, "first", sent, `"store":false`, `"include":["reasoning.encrypted_content"]`, `"reasoning":{"effort":"high","summary":"auto"}`,
		`"instructions":"s"`, `"strict":false`)

	req := answered(first, reply)
	req.Messages[0].Text = "compacted"
	_, sent = server.send(t, model, req)
	holds(t, "the same model", sent, "!PARTIAL",
		`{"encrypted_content":"SECRET","id":"rs_1","summary":[{"text":"One.","type":"summary_text"}],"type":"reasoning"},`+
			`{"content":[{"annotations":[],"text":"Look.","type":"output_text"}],"id":"msg_1","phase":"commentary","role":"assistant","status":"completed","type":"message"},`+
			`{"arguments":"{\"path\":\"a\"}","call_id":"call_1","id":"fc_1","name":"read","type":"function_call"},`+
			`{"call_id":"call_1","output":"result","type":"function_call_output"}]`)

	for name, other := range map[string]llm.Model{
		"another model":    llm.Responses{BaseURL: server.base, Name: "other"},
		"another key":      llm.Responses{BaseURL: server.base, Name: "m", NoCarry: true},
		"chat completions": llm.OpenAI{BaseURL: server.base, Name: "m"},
		"Anthropic":        llm.Anthropic{BaseURL: server.base, Name: "m"},
		"Ollama":           llm.Ollama{BaseURL: server.base, Name: "m"},
	} {
		_, sent = server.send(t, other, req)
		holds(t, name, sent, "Look.", "call_1", "!SECRET", "!One.", "!rs_1", "!msg_1", "!fc_1")
	}
	req.Messages[1].Text = "Edited."
	_, sent = server.send(t, model, req)
	holds(t, "edited", sent, "Edited.", "!Look.", "!SECRET", "!fc_1")
}

func TestReasoningThatWouldBeRefusedIsDropped(t *testing.T) {
	for name, items := range map[string][]string{
		"it led to nothing": {itemDone(reasoningItem)},
		"it came last":      {itemDone(callItem), itemDone(reasoningItem)},
		"it is not here":    {itemDone(`{"type":"reasoning","id":"rs_1","summary":[]}`), itemDone(callItem)},
	} {
		server := respond(t, 200, anthropicEvents(append(items, completed)...), 4096)
		model := llm.Responses{BaseURL: server.base}
		reply, _ := server.send(t, model, hello)
		_, sent := server.send(t, model, answered(hello, reply))
		holds(t, name, sent, "!rs_1")
	}
}

func TestResponsesTakesOverARunOfCalls(t *testing.T) {
	server := respond(t, 200, anthropicEvents(thinkingEvents...), 4096)
	reply, _ := server.send(t, llm.Anthropic{BaseURL: server.base, Name: "m"}, hello)
	reply.Calls[0].ID = strings.Repeat("x", 65)
	req := answered(hello, reply)
	req.Messages[2].Images = []llm.Image{{MediaType: "image/png", Data: []byte("two")}}
	_, sent := server.send(t, llm.Responses{BaseURL: server.base, Name: "m"}, req)
	holds(t, "request", sent, "!SIG", "!reasoning", `{"content":"Look.","role":"assistant","type":"message"},`+
		`{"arguments":"{}","call_id":"moved_1_0","name":"read","type":"function_call"},{"call_id":"moved_1_0","output":"result"`,
		`{"detail":"auto","image_url":"data:image/png;base64,dHdv","type":"input_image"}`)
}

func TestFailedResponsesNameTheCause(t *testing.T) {
	begun := slices.Clip(responsesEvents[:12])
	for _, c := range []struct {
		body, want string
		retried    bool
		kind       error
	}{
		{anthropicEvents(begun...), "broke off", true, nil},
		{events(begun...), "broke off", true, nil},
		{anthropicEvents(`{"type":"error","code":"server_error","message":"busy"}`), "busy", true, nil},
		{anthropicEvents(`{"type":"error","error":{"code":"context_length_exceeded","message":"long"}}`), "long", false, llm.ErrOverflow},
		{anthropicEvents(`{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded","message":"slow"}}}`), "slow", true, nil},
		{anthropicEvents(`{"type":"response.failed","response":{"error":{"code":"bio_policy","message":"no"}}}`), "no", false, llm.ErrFiltered},
		{anthropicEvents(`{"type":"response.failed","response":{}}`), "failed", true, nil},
		{anthropicEvents(`{"type":"response.incomplete","response":{}}`), "incomplete", false, llm.ErrCutShort},
		{anthropicEvents(itemDone(`{"type":"message","content":[{"type":"refusal","refusal":"No."}]}`), completed), "refusal", false, llm.ErrFiltered},
		{`{"choices":[]}`, "not in the format of the Responses API", false, nil},
	} {
		notice, err := firstWait(t, llm.Responses{BaseURL: respond(t, 200, c.body, 4096).base})
		if !strings.Contains(fmt.Sprint(notice, err), c.want) || (notice != "") != c.retried || c.kind != nil && !errors.Is(err, c.kind) {
			t.Errorf("%s: got %q, %v", c.body, notice, err)
		}
	}
}
