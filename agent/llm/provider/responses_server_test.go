package provider

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/testkit/modeltest"
)

func TestResponsesOnARealServer(t *testing.T) {
	address, settings := modeltest.Ollama(t), modelSettings(t)
	settings.Profiles = map[string]config.Profile{"real": {BaseURL: address + "/v1", Format: "responses"}}
	model, err := Open(t.Context(), Options{Name: "real:lode-chat", Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	var request llm.Request
	ask := func(message llm.Message) llm.Reply {
		t.Helper()
		request.Messages = append(request.Messages, message)
		streamed := ""
		reply, err := model.Chat(t.Context(), request, func(delta llm.Delta) { streamed += delta.Text + delta.Notice })
		if err != nil || streamed != reply.Text || reply.Usage.Input == 0 || reply.Usage.Output == 0 || reply.Wire.Format != "responses" {
			t.Fatalf("got %+v after %q, %v", reply, streamed, err)
		}
		request.Messages = append(request.Messages, reply.Message)
		return reply
	}

	first := ask(llm.Message{Role: llm.User, Text: "What is the capital of France?"})
	second := ask(llm.Message{Role: llm.User, Text: "Name that city again."})
	if !strings.Contains(first.Text, "Paris") || !strings.Contains(second.Text, "Paris") ||
		second.Usage.Input < first.Usage.Input+first.Usage.Output {
		t.Errorf("two turns: %+v, then %+v", first, second)
	}

	// So small a model makes a call only by copying those that it is shown.
	parameters := json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)
	request = llm.Request{Tools: []llm.Tool{{Name: "read", Description: "Read a file.", Parameters: parameters}}}
	order, arguments := llm.Message{Role: llm.User, Text: "Read atlas.txt."}, `{"path":"atlas.txt"}`
	for _, id := range []string{"a", "b", "c", "d"} {
		request.Messages = append(request.Messages, order,
			llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: id, Name: "read", Arguments: arguments}}},
			llm.Message{Role: llm.ToolResult, CallID: id, Tool: "read", Text: "France: Paris"},
			llm.Message{Role: llm.Assistant, Text: "It says France: Paris."})
	}
	called := ask(order)
	if len(called.Calls) != 1 || called.Calls[0].ID == "" || called.Calls[0].Name != "read" || called.Calls[0].Arguments != arguments {
		t.Fatalf("the call: %+v", called)
	}
	result := strings.Repeat("France: Paris\n", 20)
	answer := ask(llm.Message{Role: llm.ToolResult, CallID: called.Calls[0].ID, Tool: "read", Text: result})
	if answer.Usage.Input < called.Usage.Input+called.Usage.Output+60 {
		t.Errorf("the call and its result did not reach the prompt: %+v, then %+v", called.Usage, answer.Usage)
	}
}
