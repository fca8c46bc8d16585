package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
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

const reasoningDetails = "reasoning_details"

// Chat implements [Model].
func (m OpenAI) Chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	self := origin(m.BaseURL, m.Name)
	seals := newSealer(self, req)
	wire := &exchange{base: m.BaseURL, key: m.Key, keyHeader: dialects[m.Dialect].keyHeader, stall: m.Stall}
	wire.wire = Wire{Format: "openai", Name: m.Name, Dialect: m.Dialect, Thinking: m.Thinking, MaxOutput: m.MaxOutput}
	response, err := wire.post(ctx, m.BaseURL.JoinPath("chat/completions"), http.Header{}, m.request(req, seals))
	if err != nil {
		return Reply{Wire: wire.sent()}, err
	}
	defer response.Body.Close()

	c := completion{endpoint: displayAddress(m.BaseURL, m.Key), status: response.StatusCode, stream: stream}
	err = readEvents(c.endpoint, response.Body, c.add, func() bool { return c.finish != "" })
	reply, err := wire.conclude(c.reply(), cmp.Or(c.refusal, c.finish), err)
	reply.Origin = self
	if err != nil {
		reply.Echo = nil // a signature may be missing
	} else if bytes.Contains(reply.Echo[reasoningDetails], []byte(`"format":"anthropic`)) {
		reply.Seal = seals.add(reply.Message)
	}
	return reply, err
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
	body := object{"model": m.Name, "messages": messages, "stream": true}
	var tools []object
	for _, tool := range req.Tools {
		tools = append(tools, object{"type": "function", "function": tool})
	}
	if tools != nil {
		body["tools"] = tools
	}
	q := dialects[m.Dialect]
	if !q.usageUnasked {
		body["stream_options"] = object{"include_usage": true}
	}
	if m.MaxOutput > 0 {
		body[cmp.Or(q.limitField, "max_tokens")] = m.MaxOutput
	}
	if q.cacheFor != "" && strings.Contains(m.Name, q.cacheFor) {
		body["cache_control"] = object{"type": "ephemeral"}
	}
	switch effort := m.Thinking.effort(); {
	case effort == "":
	case q.nestedEffort:
		body["reasoning"] = object{"effort": effort}
	case !q.thinkingSwitch:
		body["reasoning_effort"] = effort
	case m.Thinking == NoThinking:
		body["thinking"] = object{"type": "disabled"}
	default:
		body["thinking"], body["reasoning_effort"] = object{"type": "enabled"}, effort
	}
	return body
}

func (m OpenAI) message(from Message, foreign bool) object {
	message := object{"role": from.Role, "content": openAIContent(from)}
	switch from.Role {
	case ToolResult:
		message["tool_call_id"] = from.CallID
	case Assistant:
		maps.Copy(message, dialects[m.Dialect].turnFields)
	}
	var calls []object
	for _, call := range from.Calls {
		function := object{"name": call.Name, "arguments": call.sendableArguments()}
		calls = append(calls, object{"id": call.ID, "type": "function", "function": function})
	}
	if calls != nil {
		message["tool_calls"] = calls
		if foreign || from.Echo["extra_content"] == nil {
			maps.Copy(calls[0], dialects[m.Dialect].firstCallFields)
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
		parts = append(parts, object{"type": "image_url", "image_url": object{"url": image.dataURL()}})
	}
	return parts
}

func (e Echo) into(fields object) {
	for name, value := range e {
		fields[name] = value
	}
}

// completion gathers a reply from the chunks of a chat completion.
type completion struct {
	endpoint string
	status   int
	stream   func(Delta)

	text, reasoning strings.Builder
	calls           []Call
	callAt          map[int]int // a fragment's index -> its place in calls
	usage           openAIUsage
	finish          string
	refusal         string // an ending that overrules finish
	extra           json.RawMessage
	echoReasoning   bool
	details         []map[string]any // OpenRouter's reasoning blocks
}

type chunk struct {
	Choices []struct {
		Delta   *chunkMessage `json:"delta"`
		Message *chunkMessage `json:"message"`
		Finish  string        `json:"finish_reason"`
	} `json:"choices"`
	Usage *openAIUsage `json:"usage"`
	Error *wireError   `json:"error"`
}

type chunkMessage struct {
	Content          string           `json:"content"`
	Refusal          string           `json:"refusal"`
	Reasoning        string           `json:"reasoning"`
	ReasoningText    string           `json:"reasoning_text"`
	ReasoningContent *string          `json:"reasoning_content"`
	Details          []map[string]any `json:"reasoning_details"`
	Calls            []fragment       `json:"tool_calls"`
	Extra            json.RawMessage  `json:"extra_content"`
}

type fragment struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string      `json:"name"`
		Arguments looseString `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// looseString is a JSON string's value, or any other value's source.
type looseString string

func (s *looseString) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = looseString(data)
	}
	return nil
}

func (c *completion) add(data string) error {
	var part chunk
	if strings.HasPrefix(data, "[") && c.status != http.StatusOK { // Gemini puts its error in a list
		data = strings.Trim(data, "[] \n")
	}
	err := json.Unmarshal([]byte(data), &part)
	if part.Usage != nil { // some report it twice: the last holds
		c.usage = *part.Usage
	}
	switch {
	case part.Error != nil:
		return part.Error.from(c.endpoint, c.status)
	case c.status != http.StatusOK:
		return &Error{Endpoint: c.endpoint, Status: c.status, Message: excerpt(data)}
	case err != nil:
		return fmt.Errorf("%s sent something that is not a chat completion: %q", c.endpoint, excerpt(data))
	}
	for _, choice := range part.Choices {
		c.finish = cmp.Or(choice.Finish, c.finish)
		if message := cmp.Or(choice.Delta, choice.Message); message != nil {
			c.addMessage(message)
		}
	}
	return nil
}

func (c *completion) addMessage(m *chunkMessage) {
	delta := Delta{Text: m.Content + m.Refusal, Reasoning: cmp.Or(m.Reasoning, m.ReasoningText)}
	if m.ReasoningContent != nil {
		delta.Reasoning = cmp.Or(*m.ReasoningContent, delta.Reasoning)
		c.echoReasoning = true
	}
	if m.Refusal != "" {
		c.refusal = "refusal"
	}
	if m.Extra != nil {
		c.extra = m.Extra
	}
	for _, detail := range m.Details {
		c.addDetail(detail)
	}
	c.text.WriteString(delta.Text)
	c.reasoning.WriteString(delta.Reasoning)
	if delta != (Delta{}) {
		c.stream(delta)
	}
	for _, f := range m.Calls {
		call := c.callFor(f)
		call.ID = cmp.Or(call.ID, f.ID)
		call.Name = cmp.Or(call.Name, f.Function.Name)
		call.Arguments += string(f.Function.Arguments)
		if f.Extra != nil {
			call.Echo = Echo{"extra_content": f.Extra}
		}
	}
}

// addDetail joins the pieces of a reasoning block, whose signature comes last.
func (c *completion) addDetail(piece map[string]any) {
	kind, _ := piece["type"].(string)
	index, _ := piece["index"].(float64)
	var last map[string]any
	if len(c.details) > 0 {
		last = c.details[len(c.details)-1]
	}
	lastIndex, _ := last["index"].(float64)
	if kind == "reasoning.encrypted" || last["type"] != kind || lastIndex != index {
		c.details = append(c.details, piece)
		return
	}
	for name, value := range piece {
		before, _ := last[name].(string)
		if more, _ := value.(string); name == "text" || name == "summary" || name == "signature" {
			value = before + more
		}
		last[name] = value
	}
}

// callFor finds the call that f continues, or starts one. Servers that send
// calls whole may leave the index out, or give every call the same.
func (c *completion) callFor(f fragment) *Call {
	index := 0
	if f.Index != nil {
		index = *f.Index
	}
	at, open := c.callAt[index]
	if open && f.Function.Name != "" {
		call := c.calls[at]
		sameID := f.ID != "" && f.ID == call.ID
		open = sameID || call.Name == "" || f.ID == "" && !json.Valid([]byte(call.Arguments))
	}
	if !open {
		if c.callAt == nil {
			c.callAt = map[int]int{}
		}
		at = len(c.calls)
		c.callAt[index] = at
		c.calls = append(c.calls, Call{})
	}
	return &c.calls[at]
}

func (c *completion) reply() Reply {
	message := Message{Role: Assistant, Text: c.text.String(), Reasoning: c.reasoning.String(), Calls: c.calls, Echo: Echo{}}
	if c.extra != nil {
		message.Echo["extra_content"] = c.extra
	}
	if c.echoReasoning { // DeepSeek, for one, wants all its reasoning back
		message.Echo["reasoning_content"], _ = json.Marshal(message.Reasoning) // a string always encodes
	}
	if c.details != nil && len(c.calls) > 0 {
		message.Echo[reasoningDetails], _ = json.Marshal(c.details) // it was decoded from JSON
	}
	usage, billing := c.usage.counts()
	return Reply{Message: message, Usage: usage, billing: billing}
}
