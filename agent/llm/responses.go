package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Responses is a model behind OpenAI's Responses API. The server is asked to
// store nothing, so each request holds the whole conversation with its reasoning.
type Responses struct {
	BaseURL   *url.URL // what precedes /responses
	Key       string   // may be empty
	Name      string
	Dialect   Dialect
	Thinking  Thinking
	NoSummary bool          // the account may not see summaries of reasoning
	NoCarry   bool          // the server gives no encrypted reasoning, or cannot read what it gave
	MaxOutput int           // in tokens; 0 leaves it to the server
	Stall     time.Duration // the longest silence to sit through; 0 is any
}

// Chat implements [Model].
func (m Responses) Chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	wire := &exchange{base: m.BaseURL, key: m.Key, keyHeader: dialects[m.Dialect].keyHeader, stall: m.Stall}
	wire.wire = Wire{
		Format: "responses", Name: m.Name, Thinking: m.Thinking, NoSummary: m.NoSummary, NoCarry: m.NoCarry, MaxOutput: m.MaxOutput,
	}
	response, err := wire.post(ctx, m.BaseURL.JoinPath("responses"), http.Header{}, m.request(req))
	if err != nil {
		return Reply{Wire: wire.sent()}, err
	}
	defer response.Body.Close()

	g := responsesStream{endpoint: displayAddress(m.BaseURL, m.Key), status: response.StatusCode, stream: stream}
	err = readEvents(g.endpoint, response.Body, g.add, func() bool { return g.ending != "" })
	if err == nil && g.ending == "" {
		err = fmt.Errorf("%s: %w", g.endpoint, errIncomplete)
	}
	reply, err := wire.conclude(g.reply(), g.ending, err)
	reply.Origin = m.origin()
	if layout := g.layout(); layout != nil && err == nil {
		reply.Echo, reply.Seal = Echo{"output": layout}, m.seal(reply.Message)
	}
	return reply, err
}

// origin differs from that of the same model's chat completions, which cannot take its items.
func (m Responses) origin() string { return origin(m.BaseURL, m.Name) + "/responses" }

// seal binds a reply's items to the model and to the reply's own words and calls. Unlike
// Claude's thinking, they stay valid when earlier messages change.
func (m Responses) seal(message Message) string { return newSealer(m.origin(), Request{}).add(message) }

func (m Responses) request(req Request) object {
	input := []object{}
	foreign := func(message Message) bool { return message.Origin != m.origin() }
	// OpenAI takes images within a result, but other servers of this API do not.
	for _, message := range imagesAfterResults(portableIDs(req.Messages, foreign)) {
		switch message.Role {
		case User:
			input = append(input, object{"type": "message", "role": User, "content": inputContent(message)})
		case Assistant:
			input = append(input, m.outputItems(message)...)
		case ToolResult:
			input = append(input, object{"type": "function_call_output", "call_id": message.CallID, "output": message.Text})
		}
	}
	body := object{"model": m.Name, "input": input, "stream": true, "store": false}
	if req.System != "" {
		body["instructions"] = req.System
	}
	var tools []object
	for _, tool := range req.Tools { // strict, the default, would make every parameter required
		tools = append(tools, object{
			"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Parameters, "strict": false,
		})
	}
	if tools != nil {
		body["tools"] = tools
	}
	if m.MaxOutput > 0 {
		body["max_output_tokens"] = m.MaxOutput
	}
	reasoning, thinks := object{}, m.Thinking != "" && m.Thinking != NoThinking
	if effort := m.Thinking.effort(); effort != "" {
		reasoning["effort"] = effort
	}
	if thinks && !m.NoSummary {
		reasoning["summary"] = "auto"
	}
	if thinks && !m.NoCarry {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	if len(reasoning) > 0 {
		body["reasoning"] = reasoning
	}
	return body
}

func inputContent(m Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	parts := []object{{"type": "input_text", "text": m.Text}}
	for _, image := range m.Images {
		parts = append(parts, object{"type": "input_image", "image_url": image.dataURL(), "detail": "auto"})
	}
	return parts
}

// outputItems gives a reply's items as they came, or else its words and calls without
// the items' ids. The server refuses an item with an id whose neighbours are missing.
func (m Responses) outputItems(message Message) []object {
	var items []object
	if m.NoCarry || message.Seal != m.seal(message) || json.Unmarshal(message.Echo["output"], &items) != nil {
		items = nil
		if message.Text != "" {
			items = []object{{"type": "message", "role": Assistant, "content": message.Text}}
		}
	}
	at := 0
	for _, call := range message.Calls {
		for at < len(items) && items[at]["type"] != "function_call" {
			at++
		}
		if at == len(items) {
			items = append(items, object{"type": "function_call"})
		}
		items[at]["call_id"], items[at]["name"], items[at]["arguments"] = call.ID, call.Name, call.sendableArguments()
		at++
	}
	return items
}

// responsesStream builds a reply from the events of the Responses API.
type responsesStream struct {
	endpoint string
	status   int
	stream   func(Delta)

	text, reasoning strings.Builder
	items           []outputItem
	usage           openAIUsage
	ending          string
}

type outputItem struct {
	Type      string      `json:"type"`
	ID        string      `json:"id"`
	Phase     string      `json:"phase"`
	Content   []itemPart  `json:"content"`
	Summary   []itemPart  `json:"summary"`
	Encrypted string      `json:"encrypted_content"`
	CallID    string      `json:"call_id"`
	Name      string      `json:"name"`
	Arguments looseString `json:"arguments"`
}

type itemPart struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal,omitempty"`
}

func joinParts(parts []itemPart) (text string) {
	for _, part := range parts {
		text += part.Text + part.Refusal
	}
	return text
}

// response is the last event's account of a reply, or the whole body of one that was not streamed.
type response struct {
	Status     looseString             `json:"status"`
	Output     []outputItem            `json:"output"`
	Usage      openAIUsage             `json:"usage"`
	Error      *wireError              `json:"error"`
	Incomplete struct{ Reason string } `json:"incomplete_details"`
}

func (g *responsesStream) add(data string) error {
	var event struct {
		Type          string
		Delta         looseString
		Item          outputItem
		Response      response
		Code, Message looseString // of an error
		response
	}
	err := json.Unmarshal([]byte(data), &event)
	switch {
	case event.Error != nil:
		return event.Error.from(g.endpoint, g.status)
	case event.Type == "error":
		return &Error{Endpoint: g.endpoint, Status: g.status, Code: string(event.Code), Message: string(event.Message)}
	case g.status != http.StatusOK:
		return &Error{Endpoint: g.endpoint, Status: g.status, Message: excerpt(data)}
	case err != nil || event.Type == "" && event.Status == "":
		return fmt.Errorf("%s sent something that is not in the format of the Responses API: %q", g.endpoint, excerpt(data))
	}
	switch kind := strings.TrimPrefix(event.Type, "response."); kind {
	case "output_text.delta", "refusal.delta":
		g.show(Delta{Text: string(event.Delta)})
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		g.show(Delta{Reasoning: string(event.Delta)})
	case "reasoning_summary_part.added":
		if g.reasoning.Len() > 0 {
			g.show(Delta{Reasoning: "\n\n"})
		}
	case "output_item.done":
		g.items = append(g.items, event.Item)
	case "completed", "incomplete", "failed":
		return g.end(event.Response, kind)
	case "":
		return g.end(event.response, "")
	}
	return nil
}

func (g *responsesStream) show(delta Delta) {
	g.text.WriteString(delta.Text)
	g.reasoning.WriteString(delta.Reasoning)
	if delta != (Delta{}) {
		g.stream(delta)
	}
}

func (g *responsesStream) end(r response, event string) error {
	g.usage, g.ending = r.Usage, cmp.Or(r.Incomplete.Reason, string(r.Status), event)
	if len(r.Output) > len(g.items) {
		g.items = r.Output
	}
	var unshown Delta // what came in no delta
	for _, item := range g.items {
		switch {
		case item.Type == "message" && g.text.Len() == 0:
			unshown.Text += joinParts(item.Content)
		case item.Type == "reasoning" && g.reasoning.Len() == 0:
			unshown.Reasoning += cmp.Or(joinParts(item.Summary), joinParts(item.Content))
		}
		if slices.ContainsFunc(item.Content, func(part itemPart) bool { return part.Type == "refusal" }) {
			g.ending = "refusal"
		}
	}
	g.show(unshown)
	if r.Error != nil && r.Error.Message+string(r.Error.Code) != "" {
		return r.Error.from(g.endpoint, g.status)
	}
	return nil
}

func (g *responsesStream) reply() Reply {
	reply := Reply{Message: Message{Role: Assistant, Text: g.text.String(), Reasoning: g.reasoning.String()}}
	reply.Usage, reply.billing = g.usage.counts()
	for _, item := range g.items {
		if item.Type == "function_call" {
			reply.Calls = append(reply.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: string(item.Arguments)})
		}
	}
	return reply
}

// layout is the items as they must go back, with a bare function_call in the place
// of each call. It is nil if they hold nothing that the reply itself lacks.
func (g *responsesStream) layout() json.RawMessage {
	var items []object
	needed, end := false, 0
	for _, item := range g.items {
		kept := object{"type": item.Type}
		for name, value := range map[string]string{"id": item.ID, "phase": item.Phase, "encrypted_content": item.Encrypted} {
			if value != "" {
				kept[name] = value
			}
		}
		switch item.Type {
		case "reasoning":
			if item.Encrypted == "" && len(item.Content) == 0 { // it only points at what the server did not store
				return nil
			}
			kept["summary"] = append([]itemPart{}, item.Summary...)
			if len(item.Content) > 0 {
				kept["content"] = item.Content
			}
			items, needed = append(items, kept), true
			continue
		case "message":
			kept["role"], kept["status"] = Assistant, "completed"
			kept["content"] = []object{{"type": "output_text", "text": joinParts(item.Content), "annotations": []object{}}}
		case "function_call":
		default:
			continue
		}
		items, needed = append(items, kept), needed || item.Phase != ""
		end = len(items)
	}
	if !needed || end == 0 {
		return nil
	}
	layout, _ := json.Marshal(items[:end]) // reasoning that led to nothing is refused
	return layout
}
