package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// completion gathers a reply from the chunks of a chat completion.
type completion struct {
	endpoint string
	status   int
	stream   func(Delta)

	text, reasoning strings.Builder
	calls           []Call
	callAt          map[int]int // a fragment's index -> its place in calls
	usage           Usage
	finish          string
	extra           json.RawMessage
	echoReasoning   bool
	details         []map[string]any // OpenRouter's reasoning blocks
	billing         billing
}

type chunk struct {
	Choices []struct {
		Delta   *chunkMessage `json:"delta"`
		Message *chunkMessage `json:"message"`
		Finish  string        `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int             `json:"prompt_tokens"`
		Completion int             `json:"completion_tokens"`
		Total      int             `json:"total_tokens"`
		Cost       json.RawMessage `json:"cost"`
		Details    struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error *wireError `json:"error"`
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

func (c *completion) read(body io.Reader) error {
	return readEvents(c.endpoint, body, c.add, func() bool { return c.finish != "" })
}

func (c *completion) add(data string) error {
	var part chunk
	if strings.HasPrefix(data, "[") && c.status != http.StatusOK { // Gemini puts its error in a list
		data = strings.Trim(data, "[] \n")
	}
	err := json.Unmarshal([]byte(data), &part)
	if usage := part.Usage; usage != nil { // some report it twice: the last holds
		c.usage = Usage{Input: usage.Prompt, Output: usage.Completion, Cached: usage.Details.Cached}
		c.billing = billing{unlisted: max(0, usage.Total-usage.Prompt-usage.Completion)}
		if cost, err := strconv.ParseFloat(string(usage.Cost), 64); err == nil {
			c.billing.charged = &cost
		}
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
	if c.echoReasoning && len(c.calls) > 0 { // DeepSeek wants the reasoning behind a call back
		message.Echo["reasoning_content"], _ = json.Marshal(message.Reasoning) // a string always encodes
	}
	if c.details != nil && len(c.calls) > 0 {
		message.Echo[reasoningDetails], _ = json.Marshal(c.details) // it was decoded from JSON
	}
	return Reply{Message: message, Usage: c.usage, CutOff: c.finish == "length", billing: c.billing}
}
