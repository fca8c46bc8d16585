package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// gathering builds a reply from the events of Anthropic's stream.
type gathering struct {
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
}

func (g *gathering) add(data string) error {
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

func (g *gathering) open(index int, b *block) {
	b.index = index
	g.blocks = append(g.blocks, b)
	g.extend(b, b)
}

func (g *gathering) extend(b, piece *block) {
	b.body.WriteString(piece.Text + piece.Thinking + piece.Partial)
	if delta := (Delta{Text: piece.Text, Reasoning: piece.Thinking}); delta != (Delta{}) {
		g.stream(delta)
	}
}

func (g *gathering) reply() Reply {
	u := g.usage
	reply := Reply{
		Message: Message{Role: Assistant},
		Usage:   Usage{Input: u.Input + u.Written + u.Read, Output: u.Output, Cached: u.Read},
		CutOff:  g.stop == "max_tokens" || g.stop == "model_context_window_exceeded",
		billing: billing{written: u.Written},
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
	return reply
}

// layout is the content as it must go back, with a bare tool_use in the place
// of each call. It is nil if there is no signed thinking.
func (g *gathering) layout() json.RawMessage {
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
