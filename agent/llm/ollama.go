package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
)

// Ollama is a model behind Ollama's own API which, unlike its OpenAI-compatible
// one, can set the size of the window.
type Ollama struct {
	BaseURL *url.URL
	Name    string
	Window  int // in tokens; a change makes the server reload the model

	Key      string // may be empty
	Thinking Thinking
	Stall    time.Duration // the longest silence to sit through; 0 is any
}

// Chat implements [Model].
func (m Ollama) Chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	chat, err := m.request(req)
	if err != nil {
		return Reply{}, fmt.Errorf("encoding the request: %w", err)
	}
	reply := Reply{Message: Message{Role: Assistant, Origin: origin(m.BaseURL, m.Name)}}
	wire := m.exchange()
	wire.wire = Wire{Format: "ollama", Name: m.Name, Window: m.Window, Thinking: m.Thinking}
	var text, reasoning strings.Builder
	done, ending := false, ""
	err = api.NewClient(m.BaseURL, wire.client()).Chat(ctx, chat, func(part api.ChatResponse) error {
		text.WriteString(part.Message.Content)
		reasoning.WriteString(part.Message.Thinking)
		if delta := (Delta{Text: part.Message.Content, Reasoning: part.Message.Thinking}); delta != (Delta{}) {
			stream(delta)
		}
		for _, call := range part.Message.ToolCalls {
			reply.Calls = append(reply.Calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments.String()})
		}
		if part.Done {
			done, ending = true, part.DoneReason
			reply.Usage = Usage{Input: part.PromptEvalCount, Output: part.EvalCount}
		}
		return nil
	})
	reply.Text, reply.Reasoning = text.String(), reasoning.String()
	switch {
	case err != nil:
		err = m.failure(err)
	case !done: // the client takes a dropped connection for the end
		err = fmt.Errorf("%s: %w", displayAddress(m.BaseURL, m.Key), errIncomplete)
	}
	return wire.conclude(reply, ending, err)
}

func (m Ollama) exchange() *exchange {
	return &exchange{base: m.BaseURL, key: m.Key, stall: m.Stall}
}

func (m Ollama) request(req Request) (*api.ChatRequest, error) {
	chat := &api.ChatRequest{
		Model:   m.Name,
		Options: map[string]any{"num_ctx": m.Window},
		// Left to itself, Ollama makes room by dropping the oldest message: the task.
		Truncate: new(false),
		Shift:    new(false),
	}
	switch {
	case m.Thinking == "":
	case m.Thinking != NoThinking && strings.Contains(m.Name, "gpt-oss"): // other models refuse a level
		chat.Think = &api.ThinkValue{Value: string(m.Thinking)}
	default:
		chat.Think = &api.ThinkValue{Value: m.Thinking != NoThinking}
	}
	for _, tool := range req.Tools {
		function := api.ToolFunction{Name: tool.Name, Description: tool.Description}
		if err := json.Unmarshal(tool.Parameters, &function.Parameters); err != nil {
			return nil, err
		}
		chat.Tools = append(chat.Tools, api.Tool{Type: "function", Function: function})
	}
	if req.System != "" {
		chat.Messages = append(chat.Messages, api.Message{Role: "system", Content: req.System})
	}
	self := origin(m.BaseURL, m.Name)
	for _, m := range imagesAfterResults(req.Messages) {
		message := api.Message{Role: string(m.Role), Content: m.Text, ToolName: m.Tool, ToolCallID: m.CallID}
		if m.Origin == self {
			message.Thinking = m.Reasoning
		}
		for _, image := range m.Images {
			message.Images = append(message.Images, image.Data)
		}
		for i, call := range m.Calls {
			function := api.ToolCallFunction{Index: i, Name: call.Name}
			if err := json.Unmarshal([]byte(call.sendableArguments()), &function.Arguments); err != nil {
				return nil, err
			}
			message.ToolCalls = append(message.ToolCalls, api.ToolCall{ID: call.ID, Function: function})
		}
		chat.Messages = append(chat.Messages, message)
	}
	return chat, nil
}

func (m Ollama) failure(err error) error {
	endpoint := displayAddress(m.BaseURL, m.Key)
	if _, ok := errors.AsType[*url.Error](err); ok {
		return unreachable("Ollama at "+endpoint, err)
	}
	if status, ok := errors.AsType[api.StatusError](err); ok {
		return &Error{Endpoint: endpoint, Status: status.StatusCode, Message: excerpt(status.ErrorMessage)}
	}
	if _, ok := errors.AsType[api.AuthorizationError](err); ok {
		return &Error{Endpoint: endpoint, Status: http.StatusUnauthorized, Message: "sign in with `ollama signin`"}
	}
	return &Error{Endpoint: endpoint, Status: http.StatusOK, Message: excerpt(err.Error())}
}
