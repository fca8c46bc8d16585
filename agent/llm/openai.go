package llm

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// OpenAI is a model behind an OpenAI-compatible chat completions endpoint.
type OpenAI struct {
	BaseURL   *url.URL // what precedes /chat/completions
	Key       string   // may be empty
	Name      string
	Dialect   Dialect
	Thinking  Thinking
	MaxOutput int           // in tokens; 0 leaves it to the server
	Stall     time.Duration // the longest silence to sit through; 0 is any
}

// Dialect names a provider's departures from the common format. Empty is none.
type Dialect string

// The dialects.
const (
	OpenAIProper Dialect = "openai"
	Gemini       Dialect = "gemini"
	DeepSeek     Dialect = "deepseek"
	ZAI          Dialect = "zai"
	OpenRouter   Dialect = "openrouter"
)

const reasoningDetails = "reasoning_details"

// Chat implements [Model].
func (m OpenAI) Chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	self := origin(m.BaseURL, m.Name)
	seals := newSealer(self, req)
	wire := &exchange{base: m.BaseURL, key: m.Key, stall: m.Stall}
	wire.wire = Wire{Format: "openai", Name: m.Name, Dialect: m.Dialect, Thinking: m.Thinking, MaxOutput: m.MaxOutput}
	response, err := wire.post(ctx, m.BaseURL.JoinPath("chat/completions"), http.Header{}, m.request(req, seals))
	if err != nil {
		return Reply{Wire: wire.sent()}, err
	}
	defer response.Body.Close()

	c := completion{endpoint: shown(m.BaseURL, m.Key), status: response.StatusCode, stream: stream}
	err = c.read(response.Body)
	reply := c.reply()
	reply.Origin, reply.Wire = self, wire.sent()
	if err != nil {
		reply.Echo = nil // a signature may be missing
	} else if bytes.Contains(reply.Echo[reasoningDetails], []byte(`"format":"anthropic`)) {
		reply.Seal = seals.add(reply.Message)
	}
	return reply, wire.explain(err)
}

type object = map[string]any

func (m OpenAI) request(req Request, seals sealer) object {
	self := origin(m.BaseURL, m.Name)
	foreign := func(message Message) bool { return message.Origin != self }
	var messages []object
	if req.System != "" {
		messages = append(messages, object{"role": "system", "content": req.System})
	}
	for _, message := range imagesAfterResults(portableIDs(req.Messages, foreign)) {
		if seal := seals.add(message); message.Seal != "" && message.Seal != seal {
			message.Echo = nil
		}
		messages = append(messages, m.message(message, foreign(message)))
	}
	body := object{"model": m.Name, "messages": messages, "stream": true, "stream_options": object{"include_usage": true}}
	var tools []object
	for _, tool := range req.Tools {
		tools = append(tools, object{"type": "function", "function": tool})
	}
	if tools != nil {
		body["tools"] = tools
	}
	switch {
	case m.MaxOutput == 0:
	case m.Dialect == OpenAIProper:
		body["max_completion_tokens"] = m.MaxOutput
	default:
		body["max_tokens"] = m.MaxOutput
	}
	maps.Copy(body, m.thinking())
	return body
}

func (m OpenAI) thinking() object {
	effort, state := m.Thinking, "enabled"
	if effort == NoThinking {
		effort, state = "none", "disabled"
	}
	switch {
	case m.Thinking == "":
		return nil
	case m.Dialect == OpenRouter:
		return object{"reasoning": object{"effort": effort}}
	case m.Dialect == ZAI, m.Dialect == DeepSeek && m.Thinking == NoThinking:
		return object{"thinking": object{"type": state}}
	case m.Dialect == DeepSeek:
		return object{"thinking": object{"type": state}, "reasoning_effort": effort}
	}
	return object{"reasoning_effort": effort}
}

func (m OpenAI) message(from Message, foreign bool) object {
	message := object{"role": from.Role, "content": openAIContent(from)}
	if from.Role == ToolResult {
		message["tool_call_id"] = from.CallID
	}
	var calls []object
	for _, call := range from.Calls {
		function := object{"name": call.Name, "arguments": call.sendableArguments()}
		calls = append(calls, object{"id": call.ID, "type": "function", "function": function})
	}
	if calls != nil {
		message["tool_calls"] = calls
		// These two refuse a call without the field, whoever made it.
		if m.Dialect == DeepSeek {
			message["reasoning_content"] = ""
		}
		if m.Dialect == Gemini && (foreign || from.Echo["extra_content"] == nil) {
			calls[0]["extra_content"] = object{"google": object{"thought_signature": "skip_thought_signature_validator"}}
		}
	}
	if !foreign {
		from.Echo.into(message)
		for i, call := range from.Calls {
			call.Echo.into(calls[i])
		}
	}
	return message
}

func openAIContent(m Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	parts := []object{{"type": "text", "text": m.Text}}
	for _, image := range m.Images {
		address := "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, object{"type": "image_url", "image_url": object{"url": address}})
	}
	return parts
}

func (e Echo) into(fields object) {
	for name, value := range e {
		fields[name] = value
	}
}

// Abilities asks a llama.cpp server for the window that it was started with,
// and whether it takes images. Any other server gives the zero value.
func (m OpenAI) Abilities(ctx context.Context) Abilities {
	address := *m.BaseURL
	address.Path, address.RawPath = strings.TrimSuffix(address.Path, "/v1")+"/props", ""
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return Abilities{}
	}
	response, err := (&exchange{base: m.BaseURL, key: m.Key}).client().Do(request)
	if err != nil {
		return Abilities{}
	}
	defer response.Body.Close()
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision bool }
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxResponse)).Decode(&props) != nil {
		return Abilities{}
	}
	return Abilities{Window: props.Settings.Window, Vision: props.Modalities.Vision}
}
