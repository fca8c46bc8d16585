package llm

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// maxResponse bounds the memory that a runaway endpoint can take.
const maxResponse = 128 << 20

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
}

type chunk struct {
	Choices []struct {
		Delta   *chunkMessage `json:"delta"`
		Message *chunkMessage `json:"message"`
		Finish  string        `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Details    struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error *chunkError `json:"error"`
}

type chunkMessage struct {
	Content          string          `json:"content"`
	Refusal          string          `json:"refusal"`
	Reasoning        string          `json:"reasoning"`
	ReasoningText    string          `json:"reasoning_text"`
	ReasoningContent *string         `json:"reasoning_content"`
	Calls            []fragment      `json:"tool_calls"`
	Extra            json.RawMessage `json:"extra_content"`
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

type chunkError struct {
	Message  string      `json:"message"`
	Code     looseString `json:"code"`
	Metadata struct {
		Raw looseString `json:"raw"`
	} `json:"metadata"`
}

// UnmarshalJSON also takes a bare message.
func (e *chunkError) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &e.Message)
	}
	type plain chunkError
	return json.Unmarshal(data, (*plain)(e))
}

// looseString is a JSON string's value, or any other value's source.
type looseString string

func (s *looseString) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = looseString(data)
	}
	return nil
}

// read takes server-sent events or one JSON object. It goes by the body, since
// some servers mislabel it and some do not stream when asked to.
func (c *completion) read(body io.Reader) error {
	lines := bufio.NewScanner(io.LimitReader(body, maxResponse))
	lines.Buffer(nil, maxResponse)
	var whole strings.Builder
	streamed := false
	for lines.Scan() {
		data, isData := strings.CutPrefix(lines.Text(), "data:")
		data = strings.TrimSpace(data)
		switch {
		case !isData && !streamed:
			whole.WriteString(data + "\n")
		case !isData || data == "":
		case data == "[DONE]":
			return nil
		default:
			streamed = true
			if err := c.add(data); err != nil {
				return err
			}
		}
	}
	switch {
	case c.finish != "":
		return nil
	case streamed || lines.Err() != nil:
		return fmt.Errorf("%s: %w", c.endpoint, errIncomplete)
	}
	return c.add(whole.String())
}

func (c *completion) add(data string) error {
	var part chunk
	err := json.Unmarshal([]byte(data), &part)
	if usage := part.Usage; usage != nil { // some report it twice: the last holds
		c.usage = Usage{Input: usage.Prompt, Output: usage.Completion, Cached: usage.Details.Cached}
	}
	failure := &Error{Endpoint: c.endpoint, Status: c.status}
	switch {
	case part.Error != nil:
		failure.Code, failure.Message = string(part.Error.Code), part.Error.Message
		failure.Detail = excerpt(string(part.Error.Metadata.Raw))
		return failure
	case c.status != http.StatusOK:
		failure.Message = excerpt(data)
		return failure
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
	return Reply{Message: message, Usage: c.usage, CutOff: c.finish == "length"}
}
