package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
)

// OpenAI is a model behind an OpenAI-compatible chat completions endpoint.
type OpenAI struct {
	BaseURL *url.URL // what precedes /chat/completions
	Key     string   // may be empty
	Name    string
}

// Chat implements [Model].
func (m OpenAI) Chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(m.request(req)); err != nil {
		return Reply{}, fmt.Errorf("encoding the request: %w", err)
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, m.BaseURL.JoinPath("chat/completions").String(), &body)
	if err != nil {
		return Reply{}, err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("User-Agent", "lode")
	if m.Key != "" {
		post.Header.Set("Authorization", "Bearer "+m.Key)
	}
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return Reply{}, unreachable(m.BaseURL.Redacted(), err)
	}
	defer response.Body.Close()

	c := completion{endpoint: m.BaseURL.Redacted(), status: response.StatusCode, stream: stream}
	err = c.read(response.Body)
	return c.reply(), err
}

type object = map[string]any

func (m OpenAI) request(req Request) object {
	var messages []object
	if req.System != "" {
		messages = append(messages, object{"role": "system", "content": req.System})
	}
	for _, message := range req.Messages {
		messages = append(messages, openAIMessage(message))
	}
	body := object{"model": m.Name, "messages": messages, "stream": true, "stream_options": object{"include_usage": true}}
	var tools []object
	for _, tool := range req.Tools {
		tools = append(tools, object{"type": "function", "function": tool})
	}
	if tools != nil {
		body["tools"] = tools
	}
	return body
}

func openAIMessage(m Message) object {
	message := m.Echo.into(object{"role": m.Role, "content": m.Text})
	if m.Role == ToolResult {
		message["tool_call_id"] = m.CallID
	}
	var calls []object
	for _, call := range m.Calls {
		function := object{"name": call.Name, "arguments": call.sendableArguments()}
		calls = append(calls, call.Echo.into(object{"id": call.ID, "type": "function", "function": function}))
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return message
}

func (e Echo) into(fields object) object {
	for name, value := range e {
		fields[name] = value
	}
	return fields
}
