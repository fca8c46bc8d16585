package llm

import (
	"cmp"
	"context"
	"encoding/json"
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
	wire := &exchange{base: m.BaseURL, key: m.Key, keyHeader: "X-Api-Key", stall: m.Stall}
	wire.wire = Wire{Format: "anthropic", Name: m.Name, Thinking: m.Thinking, Adaptive: m.Adaptive, MaxOutput: m.MaxOutput}
	response, err := wire.post(ctx, address, http.Header{"Anthropic-Version": {"2023-06-01"}}, m.request(req, seals))
	if err != nil {
		return Reply{Wire: wire.sent()}, err
	}
	defer response.Body.Close()

	g := gathering{endpoint: shown(m.BaseURL, m.Key), status: response.StatusCode, stream: stream}
	err = readEvents(g.endpoint, response.Body, g.add, func() bool { return g.stop != "" })
	reply := g.reply()
	reply.Origin, reply.Wire = self, wire.sent()
	if layout := g.layout(); layout != nil && err == nil {
		reply.Echo, reply.Seal = Echo{"content": layout}, seals.add(reply.Message)
	}
	return reply, wire.explain(err)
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
		body["thinking"], body["output_config"] = object{"type": "adaptive"}, object{"effort": m.Thinking}
	case !resumesUnthought(turns):
		budget := cmp.Or(map[Thinking]int{"low": 2048, "medium": 8192}[m.Thinking], 16384)
		body["thinking"] = object{"type": "enabled", "budget_tokens": max(1024, min(budget, maxOutput*3/4))}
	}
	return body
}

// resumesUnthought reports whether turns end within a run of calls that did not
// open with thinking, where a budget cannot be turned on.
func resumesUnthought(turns []turn) bool {
	unthought := false
	for _, t := range slices.Backward(turns) {
		switch kind := t.Content[0]["type"]; {
		case t.Role == Assistant:
			unthought = kind != "thinking" && kind != "redacted_thinking"
		case kind != "tool_result":
			return unthought
		}
	}
	return unthought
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
