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

// Anthropic is a model behind Anthropic's Messages API.
type Anthropic struct {
	BaseURL   *url.URL // what precedes /v1/messages, with or without the /v1
	Key       string
	Name      string
	Dialect   Dialect
	Thinking  Thinking
	Adaptive  bool          // the model takes a level of effort, and not a budget of tokens
	MaxOutput int           // in tokens; 0 is 8,192
	Stall     time.Duration // the longest silence to sit through; 0 is any
}

// Chat implements [Model].
func (m Anthropic) Chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	self := origin(m.BaseURL, m.Name)
	seals := newSealer(self, req)
	address := m.BaseURL.JoinPath("v1/messages")
	if strings.HasSuffix(m.BaseURL.Path, "/v1") {
		address = m.BaseURL.JoinPath("messages")
	}
	wire := &exchange{base: m.BaseURL, key: m.Key, keyHeader: cmp.Or(dialects[m.Dialect].keyHeader, "X-Api-Key"), stall: m.Stall}
	wire.wire = Wire{Format: "anthropic", Name: m.Name, Thinking: m.Thinking, Adaptive: m.Adaptive, MaxOutput: m.MaxOutput}
	response, err := wire.post(ctx, address, http.Header{"Anthropic-Version": {"2023-06-01"}}, m.request(req, seals))
	if err != nil {
		return Reply{Wire: wire.sent()}, err
	}
	defer response.Body.Close()

	g := anthropicStream{endpoint: displayAddress(m.BaseURL, m.Key), status: response.StatusCode, stream: stream}
	err = readEvents(g.endpoint, response.Body, g.add, func() bool { return g.stop != "" })
	reply, err := wire.conclude(g.reply(), g.stop, err)
	reply.Origin = self
	if layout := g.layout(); layout != nil && err == nil {
		reply.Echo, reply.Seal = Echo{"content": layout}, seals.add(reply.Message)
	}
	return reply, err
}

// turn is a message as the API has it. Results are blocks of the user's.
type turn struct {
	Role    Role     `json:"role"`
	Content []object `json:"content"`
}

func (m Anthropic) request(req Request, seals sealer) object {
	turns := anthropicTurns(req.Messages, seals)
	maxOutput := cmp.Or(m.MaxOutput, 8192)
	body := object{"model": m.Name, "max_tokens": maxOutput, "messages": turns, "stream": true}

	// The cache is written after the fixed prompt and at the end. A mark where
	// the last request ended finds that entry however many blocks came since.
	cached := func(block object) object {
		block["cache_control"] = object{"type": "ephemeral"}
		return block
	}
	for i := len(turns) - 1; i >= max(0, len(turns)-3); i-- {
		if content := turns[i].Content; turns[i].Role == User {
			cached(content[len(content)-1])
		}
	}
	if req.System != "" {
		body["system"] = []object{cached(object{"type": "text", "text": req.System})}
	}
	var tools []object
	for _, tool := range req.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Parameters})
	}
	if tools != nil {
		body["tools"] = tools
	}
	switch {
	case m.Thinking == "":
	case m.Thinking == NoThinking:
		body["thinking"] = object{"type": "disabled"}
	case m.Adaptive:
		body["thinking"] = object{"type": "adaptive", "display": "summarized"} // or newer models show none of it
		if effort := m.Thinking.effort(); effort != "" {
			body["output_config"] = object{"effort": effort}
		}
	case m.Thinking != UsualThinking && !endsInCallsWithoutThinking(turns):
		budget := cmp.Or(map[Thinking]int{"low": 2048, "medium": 8192}[m.Thinking], 16384)
		body["thinking"] = object{"type": "enabled", "budget_tokens": max(1024, min(budget, maxOutput*3/4))}
	}
	return body
}

// endsInCallsWithoutThinking reports whether turns end within a run of calls that did not
// open with thinking, where a budget cannot be turned on.
func endsInCallsWithoutThinking(turns []turn) bool {
	without := false
	for _, t := range slices.Backward(turns) {
		switch kind := t.Content[0]["type"]; {
		case t.Role == Assistant:
			without = kind != "thinking" && kind != "redacted_thinking"
		case kind != "tool_result":
			return without
		}
	}
	return without
}

func anthropicTurns(messages []Message, seals sealer) []turn {
	var turns []turn
	add := func(role Role, blocks ...object) {
		if last := len(turns) - 1; last >= 0 && turns[last].Role == role {
			turns[last].Content = append(turns[last].Content, blocks...)
		} else if len(blocks) > 0 {
			turns = append(turns, turn{role, blocks})
		}
	}
	messages = portableIDs(messages, func(Message) bool { return true })
	for i, m := range messages {
		sealed := seals.add(m) == m.Seal
		switch m.Role {
		case User:
			add(User, contentBlocks(m)...)
		case Assistant:
			add(Assistant, assistantBlocks(m, sealed)...)
			for _, call := range m.Calls { // each needs its result next, before any text
				add(User, resultBlock(call.ID, messages[i+1:]))
			}
		}
	}
	return turns
}

func contentBlocks(m Message) []object {
	var blocks []object
	if strings.TrimSpace(m.Text) != "" { // a blank one is refused
		blocks = append(blocks, object{"type": "text", "text": m.Text})
	}
	for _, image := range m.Images {
		blocks = append(blocks, object{"type": "image", "source": object{"type": "base64", "media_type": image.MediaType, "data": image.Data}})
	}
	return blocks
}

func resultBlock(id string, later []Message) object {
	block := object{"type": "tool_result", "tool_use_id": id}
	at := slices.IndexFunc(later, func(m Message) bool { return m.Role == ToolResult && m.CallID == id })
	if at < 0 {
		block["content"], block["is_error"] = "The call was interrupted.", true
	} else if content := contentBlocks(later[at]); content != nil {
		block["content"] = content
	}
	return block
}

// assistantBlocks follows a sealed message's own layout, and otherwise leaves its thinking out.
func assistantBlocks(m Message, sealed bool) []object {
	var layout, blocks, calls []object
	for _, call := range m.Calls {
		calls = append(calls, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.sendableArguments())})
	}
	if !sealed || json.Unmarshal(m.Echo["content"], &layout) != nil {
		layout = contentBlocks(m)
	}
	for _, block := range layout {
		if block["type"] != "tool_use" {
			blocks = append(blocks, block)
		} else if len(calls) > 0 {
			blocks, calls = append(blocks, calls[0]), calls[1:]
		}
	}
	return append(blocks, calls...)
}

// anthropicStream builds a reply from the events of Anthropic's stream.
type anthropicStream struct {
	endpoint string
	status   int
	stream   func(Delta)

	blocks []*block
	usage  anthropicUsage
	stop   string
}

// block is a piece of content, or a delta to one.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Thinking  string          `json:"thinking"`
	Signature string          `json:"signature"`
	Data      string          `json:"data"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	Partial   string          `json:"partial_json"`
	Stop      string          `json:"stop_reason"`

	index int
	body  strings.Builder // the text, thinking or arguments so far
}

type anthropicUsage struct {
	Input   int `json:"input_tokens"` // leaves out the next two
	Written int `json:"cache_creation_input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
	charge
}

func (g *anthropicStream) add(data string) error {
	var event struct {
		Type    string
		Index   int
		Error   *wireError
		Usage   *anthropicUsage
		Message struct{ Usage *anthropicUsage }
		Block   *block `json:"content_block"`
		Delta   block
		Content []block // of a reply that was not streamed
		Stop    string  `json:"stop_reason"`
	}
	event.Usage, event.Message.Usage = &g.usage, &g.usage // a count overwrites the one before
	err := json.Unmarshal([]byte(data), &event)
	switch {
	case event.Error != nil:
		return event.Error.from(g.endpoint, g.status)
	case g.status != http.StatusOK:
		return &Error{Endpoint: g.endpoint, Status: g.status, Message: excerpt(data)}
	case err != nil || event.Type == "":
		return fmt.Errorf("%s sent something that is not in Anthropic's format: %q", g.endpoint, excerpt(data))
	}
	g.stop = cmp.Or(event.Stop, event.Delta.Stop, g.stop)
	for i := range event.Content {
		g.open(i, &event.Content[i])
	}
	if event.Block != nil {
		g.open(event.Index, event.Block)
	}
	for _, b := range g.blocks {
		if event.Type == "content_block_delta" && b.index == event.Index {
			b.Signature += event.Delta.Signature
			g.extend(b, &event.Delta)
		}
	}
	return nil
}

func (g *anthropicStream) open(index int, b *block) {
	b.index = index
	g.blocks = append(g.blocks, b)
	g.extend(b, b)
}

func (g *anthropicStream) extend(b, piece *block) {
	b.body.WriteString(piece.Text + piece.Thinking + piece.Partial)
	if delta := (Delta{Text: piece.Text, Reasoning: piece.Thinking}); delta != (Delta{}) {
		g.stream(delta)
	}
}

func (g *anthropicStream) reply() Reply {
	u := g.usage
	reply := Reply{
		Message: Message{Role: Assistant},
		Usage:   Usage{Input: u.Input + u.Written + u.Read, Output: u.Output, Cached: u.Read},
		billing: billing{written: u.Written, charged: u.dollars()},
	}
	for _, b := range g.blocks {
		switch b.Type {
		case "text":
			reply.Text += b.body.String()
		case "thinking":
			reply.Reasoning += b.body.String()
		case "tool_use":
			reply.Calls = append(reply.Calls, Call{ID: b.ID, Name: b.Name, Arguments: cmp.Or(b.body.String(), string(b.Input))})
		}
	}
	if g.stop == "" && len(g.blocks) > 0 { // the count comes at the end, and what came before is billed all the same
		reply.Usage.Output, reply.Usage.Estimated = max(u.Output, roughTokens(Request{Messages: []Message{reply.Message}})), true
	}
	return reply
}

// layout is the content as it must go back, with a bare tool_use in the place
// of each call. It is nil if there is no signed thinking.
func (g *anthropicStream) layout() json.RawMessage {
	var blocks []object
	signed := false
	for _, b := range g.blocks {
		switch {
		case b.Type == "thinking" && b.Signature != "":
			blocks, signed = append(blocks, object{"type": b.Type, "thinking": b.body.String(), "signature": b.Signature}), true
		case b.Type == "redacted_thinking":
			blocks, signed = append(blocks, object{"type": b.Type, "data": b.Data}), true
		case b.Type == "text":
			blocks = append(blocks, contentBlocks(Message{Text: b.body.String()})...)
		case b.Type == "tool_use":
			blocks = append(blocks, object{"type": b.Type})
		}
	}
	if !signed {
		return nil
	}
	layout, _ := json.Marshal(blocks) // maps of strings
	return layout
}
