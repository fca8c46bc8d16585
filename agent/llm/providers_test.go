package llm_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
)

// send returns the reply, as a journal gives it back, and the request's body.
func (e endpoint) send(t *testing.T, model llm.Model, req llm.Request) (llm.Message, string) {
	t.Helper()
	reply, _ := model.Chat(t.Context(), req, ignore) // some replies are meant to break off
	return journalled(t, reply).Message, <-e.bodies
}

func journalled[T any](t *testing.T, value T) (back T) {
	t.Helper()
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

// holds checks that text has each of parts, but none that begins with "!".
func holds(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if bare, negated := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == negated {
			t.Errorf("%s: want %s in %s", what, part, text)
		}
	}
}

// answered is req, then reply, then a result for each of its calls.
func answered(req llm.Request, reply llm.Message) llm.Request {
	req.Messages = append(slices.Clone(req.Messages), reply)
	for _, call := range reply.Calls {
		req.Messages = append(req.Messages, llm.Message{Role: llm.ToolResult, CallID: call.ID, Tool: call.Name, Text: "result"})
	}
	return req
}

func anthropicEvents(data ...string) string {
	return "event: e\ndata: " + strings.Join(data, "\n\nevent: e\ndata: ") + "\n\n"
}

var thinkingEvents = []string{
	`{"type":"message_start","message":{"usage":{"input_tokens":100,"cache_creation_input_tokens":1000,"cache_read_input_tokens":10000,"output_tokens":1}}}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SIG"}}`,
	`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Look."}}`,
	`{"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"HIDDEN"}}`,
	`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"toolu_1","name":"read","input":{}}}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":10}}`,
}

func TestSignedThinkingGoesBackOnlyWhereItIsValid(t *testing.T) {
	server := respond(t, 200, anthropicEvents(thinkingEvents...), 4096)
	model := llm.Anthropic{BaseURL: server.base, Name: "m", Thinking: "low"}
	first := llm.Request{System: "s", Tools: []llm.Tool{readTool}, Messages: []llm.Message{{Role: llm.User, Text: "caf\xe9 <b>"}}}
	reply, _ := server.send(t, model, first)
	second := journalled(t, answered(first, reply))
	reply, sent := server.send(t, model, second)
	holds(t, "unchanged", sent, `"budget_tokens":2048`,
		`[{"signature":"SIG","thinking":"","type":"thinking"},{"text":"Look.","type":"text"},{"data":"HIDDEN","type":"redacted_thinking"},{"id":"toolu_1","input":{},"name":"read","type":"tool_use"}]`)
	third := answered(second, reply)

	for name, c := range map[string]struct {
		change func(*llm.Anthropic, *llm.Request)
		kept   int
	}{
		"nothing":          {func(*llm.Anthropic, *llm.Request) {}, 2},
		"the last result":  {func(_ *llm.Anthropic, r *llm.Request) { r.Messages[4].Text = "snipped" }, 2},
		"the first result": {func(_ *llm.Anthropic, r *llm.Request) { r.Messages[2].Text = "snipped" }, 1},
		"the task":         {func(_ *llm.Anthropic, r *llm.Request) { r.Messages[0].Text = "other" }, 0},
		"the system":       {func(_ *llm.Anthropic, r *llm.Request) { r.System = "other" }, 0},
		"the tools":        {func(_ *llm.Anthropic, r *llm.Request) { r.Tools = nil }, 0},
		"the model":        {func(m *llm.Anthropic, _ *llm.Request) { m.Name = "other" }, 0},
	} {
		model, req := model, journalled(t, third)
		c.change(&model, &req)
		_, sent := server.send(t, model, req)
		if strings.Count(sent, "SIG") != c.kept || strings.Count(sent, "HIDDEN") != c.kept || strings.Count(sent, "Look.") != 2 ||
			strings.Contains(sent, "budget_tokens") != (c.kept > 0) {
			t.Errorf("with %s changed, want %d kept: %s", name, c.kept, sent)
		}
	}

	// What is thought after a rewrite is valid in the rewritten conversation.
	third.Messages[0].Text = "other"
	reply, _ = server.send(t, model, third)
	if _, sent := server.send(t, model, answered(third, reply)); strings.Count(sent, "SIG") != 1 {
		t.Errorf("after a rewrite: %s", sent)
	}
}

func TestUnfinishedThinkingIsDropped(t *testing.T) {
	for name, events := range map[string][]string{"aborted": thinkingEvents[:4], "unsigned": {thinkingEvents[1], thinkingEvents[3], thinkingEvents[6]}} {
		server := respond(t, 200, anthropicEvents(events...), 4096)
		model := formats["anthropic"](server.base)
		reply, _ := server.send(t, model, hello)
		_, sent := server.send(t, model, answered(hello, reply))
		holds(t, name, sent, "Look.", "!thinking")
	}
}

func TestAnthropicTakesAnotherProvidersHistory(t *testing.T) {
	server := respond(t, 200, anthropicEvents(thinkingEvents...), 4096)
	long := strings.Repeat("x", 65)
	_, sent := server.send(t, formats["anthropic"](server.base), llm.Request{System: "s", Messages: []llm.Message{
		{Role: llm.User, Text: "task"},
		{Role: llm.Assistant, Text: "\n", Reasoning: "theirs", Calls: []llm.Call{{ID: "functions.read:0", Name: "read", Arguments: "{torn"}, {ID: long, Name: "read"}, {ID: "c", Name: "read"}}},
		{Role: llm.User, Text: "note"},
		{Role: llm.ToolResult, CallID: "functions.read:0", Text: "one"},
		{Role: llm.ToolResult, CallID: "c", Text: "three"},
		{Role: llm.Assistant, Calls: []llm.Call{{ID: "c", Name: "read"}}},
		{Role: llm.ToolResult, CallID: "c"},
	}})
	var body struct {
		Messages []struct {
			Role    string
			Content []struct {
				Type, ID string
				Answers  string          `json:"tool_use_id"`
				Cache    json.RawMessage `json:"cache_control"`
			}
		}
	}
	if err := json.Unmarshal([]byte(sent), &body); err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, message := range body.Messages {
		got += "\n" + message.Role + ":"
		for _, block := range message.Content {
			got += " " + block.Type + "(" + block.ID + block.Answers + ")" + strings.Repeat("*", min(1, len(block.Cache)))
		}
	}
	const want = `
user: text()
assistant: tool_use(moved_1_0) tool_use(moved_1_1) tool_use(c)
user: tool_result(moved_1_0) tool_result(moved_1_1) tool_result(c) text()*
assistant: tool_use(moved_5_0)
user: tool_result(moved_5_0)*`
	if got != want {
		t.Errorf("got %s", got)
	}
	holds(t, "request", sent, `"system":[{"cache_control":{"type":"ephemeral"}`, `"is_error":true`, "!theirs", "!torn", `"max_tokens":8192`)
}

func TestEchoesStayWithTheirProvider(t *testing.T) {
	server := respond(t, 200, events(
		delta(`"reasoning_content":""`),
		delta(`"tool_calls":[{"id":"a.1","extra_content":{"google":{"thought_signature":"SIG"}},"function":{"name":"read","arguments":"{}"}},{"id":"b","function":{"name":"read","arguments":"{}"}}]`),
	), 4096)
	gemini := llm.OpenAI{BaseURL: server.base, Name: "m", Dialect: llm.Gemini}
	reply, _ := server.send(t, gemini, hello)
	req := answered(hello, reply)
	_, sent := server.send(t, gemini, req)
	holds(t, "the same model", sent, `"thought_signature":"SIG"`, `"reasoning_content":""`, `"tool_call_id":"a.1"`, "!skip_", "!max_tokens")

	gemini.Name = "other"
	if _, sent = server.send(t, gemini, req); strings.Count(sent, "skip_thought_signature_validator") != 1 || strings.Contains(sent, "SIG") {
		t.Errorf("another Gemini model: %s", sent)
	}
	_, sent = server.send(t, llm.OpenAI{BaseURL: server.base, Name: "other", Dialect: llm.DeepSeek}, req)
	holds(t, "DeepSeek", sent, `"reasoning_content":""`, "!extra_content")
	_, sent = server.send(t, llm.OpenAI{BaseURL: server.base, Name: "other"}, req)
	holds(t, "any other", sent, "!reasoning_content", "!extra_content", "!a.1", "!origin")
}

func TestDeepSeekGetsReasoningBackWithEveryTurn(t *testing.T) {
	server := respond(t, 200, events(delta(`"reasoning_content":"because"`), delta(`"content":"Plain."`)), 4096)
	model := llm.OpenAI{BaseURL: server.base, Name: "m", Dialect: llm.DeepSeek}
	reply, _ := server.send(t, model, hello)
	_, sent := server.send(t, model, answered(answered(hello, reply), llm.Message{Role: llm.Assistant, Text: "Theirs."}))
	holds(t, "request", sent, `"Hello","role"`, `"Plain.","reasoning_content":"because"`, `"Theirs.","reasoning_content":""`)
}

func TestRoutedThinkingGoesBackWhole(t *testing.T) {
	piece := func(fields string) string {
		return delta(`"reasoning_details":[{"type":"reasoning.text","format":"anthropic-claude-v1","index":0,` + fields + `}]`)
	}
	server := respond(t, 200, events(piece(`"text":"one "`), piece(`"text":"two"`), piece(`"signature":"SIG"`),
		delta(`"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}}]`)), 4096)
	model := formats["openai"](server.base)
	reply, _ := server.send(t, model, hello)
	req := answered(hello, reply)
	_, sent := server.send(t, model, req)
	holds(t, "unchanged", sent, `"reasoning_details":[{"format":"anthropic-claude-v1","index":0,"signature":"SIG","text":"one two","type":"reasoning.text"}]`)
	req.Messages[0].Text = "rewritten"
	_, sent = server.send(t, model, req)
	holds(t, "rewritten", sent, "!reasoning_details")
}

func TestEveryNameForReasoningIsRead(t *testing.T) {
	server := respond(t, 200, events(delta(`"reasoning":"a"`), delta(`"reasoning_text":"b"`), delta(`"reasoning_content":"c"`)), 4096)
	if reply, _ := server.send(t, formats["openai"](server.base), hello); reply.Reasoning != "abc" {
		t.Errorf("got %q", reply.Reasoning)
	}
}

func TestImagesAreSent(t *testing.T) {
	image := func(data string) []llm.Image { return []llm.Image{{MediaType: "image/png", Data: []byte(data)}} }
	req := llm.Request{Messages: []llm.Message{
		{Role: llm.User, Text: "task", Images: image("one")},
		{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "read"}, {ID: "b", Name: "read"}}},
		{Role: llm.ToolResult, CallID: "a", Text: "first", Images: image("two")},
		{Role: llm.ToolResult, CallID: "b", Text: "second"},
	}}
	for format, want := range map[string][]string{
		"openai":    {`"url":"data:image/png;base64,b25l"`, `"content":"first"`, `"tool_call_id":"b"},{"content":[{"text":"The images from those results:","type":"text"},{"image_url":{"url":"data:image/png;base64,dHdv"}`},
		"ollama":    {`"content":"task","images":["b25l"]`, `"tool_call_id":"b"},{"role":"user","content":"The images from those results:","images":["dHdv"]}`},
		"anthropic": {`"data":"b25l","media_type":"image/png"`, `{"source":{"data":"dHdv","media_type":"image/png","type":"base64"},"type":"image"}],"tool_use_id":"a"`},
	} {
		server := respond(t, 400, "{}", 4096)
		_, sent := server.send(t, formats[format](server.base), req)
		holds(t, format, sent, want...)
		_, sent = server.send(t, &llm.Chain{Links: []llm.Link{{Model: formats[format](server.base)}}}, req)
		holds(t, format+", blind", sent, "!b25l", "!dHdv", "you cannot see images")
	}
}
