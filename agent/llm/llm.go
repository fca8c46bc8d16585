// Package llm talks to chat models. It has one form for conversations, and an
// adapter for each wire format: [Ollama], [OpenAI], [Responses] and [Anthropic].
// A [Chain] adds retries, fallbacks and prices.
//
// Its names may change in any release.
package llm

import (
	"context"
	"encoding/base64"
	"encoding/json"
)

// Model answers a conversation.
type Model interface {
	// Chat sends req, and calls stream with each piece of the reply as it
	// arrives. With an error it still returns whatever had arrived.
	Chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error)
}

// Request is all that a model is told.
type Request struct {
	System   string    `json:"system,omitempty"`
	Tools    []Tool    `json:"tools,omitempty"`
	Messages []Message `json:"messages"`
}

// Tool describes a function that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON Schema
}

// Role says who a message is from.
type Role string

// The roles.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one turn of a conversation.
type Message struct {
	Role      Role    `json:"role"`
	Text      string  `json:"text,omitempty"`
	Reasoning string  `json:"reasoning,omitempty"`
	Images    []Image `json:"images,omitempty"` // of a User or ToolResult message
	Calls     []Call  `json:"calls,omitempty"`
	Echo      Echo    `json:"echo,omitempty"`

	// Origin is the endpoint and model that wrote an Assistant message. No other gets its Echo.
	Origin string `json:"origin,omitempty"`
	// Seal is a digest of the conversation to which signed thinking in Echo is bound.
	Seal string `json:"seal,omitempty"`
	// Tokens is how many it took to write an Assistant message, or 0 if that is unknown.
	Tokens int `json:"-"`

	// CallID and Tool name the call that a ToolResult answers.
	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool,omitempty"`
}

// Image is a picture for a model that can see.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (i Image) dataURL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// Call is a model's request to run a tool.
type Call struct {
	ID        string `json:"id"` // empty where the provider gives none
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // as the model wrote them, so not always JSON
	Echo      Echo   `json:"echo,omitempty"`
}

// Echo holds fields, such as signatures, that a provider wants back unchanged.
type Echo map[string]json.RawMessage

// Delta is a piece of a reply, or a Notice for the user, such as of a wait before a retry.
type Delta struct{ Text, Reasoning, Notice string }

// Reply is a model's message and what it cost.
type Reply struct {
	Message
	Usage  Usage `json:"usage"`
	CutOff bool  `json:"cut_off,omitempty"` // it ended at a length limit

	Model     string `json:"model,omitempty"` // the provider:model that answered
	Retries   int    `json:"retries,omitempty"`
	Fallbacks int    `json:"fallbacks,omitempty"` // how many models were given up on for it
	// RateLimited reports that a try was refused for a rate limit.
	RateLimited bool `json:"rate_limited,omitempty"`
	// Wire is that of the last try, if it came as far as being sent.
	Wire *Wire `json:"wire,omitempty"`
	// TokensPerMinute is the account's limit by the last response's headers, or 0. It comes with an error too.
	TokensPerMinute int `json:"-"`
	// Window is set once the model has turned out to take fewer tokens than it was opened with.
	Window int `json:"-"`

	billing billing
}

// Thinking is how hard a model should think: a provider's word for a level,
// such as "low", or [NoThinking]. Empty leaves it to the provider.
type Thinking string

const (
	// NoThinking turns thinking off.
	NoThinking Thinking = "off"
	// UsualThinking leaves the level to the provider, and asks to see the thinking.
	UsualThinking Thinking = "usual"
)

// effort is t as a level of effort, or empty if t names none.
func (t Thinking) effort() string {
	switch t {
	case NoThinking:
		return "none"
	case UsualThinking:
		return ""
	}
	return string(t)
}

// Usage counts tokens.
type Usage struct {
	Input     int  `json:"input_tokens"` // the whole prompt, cached or not
	Output    int  `json:"output_tokens"`
	Cached    int  `json:"cached_tokens"`
	Estimated bool `json:"estimated,omitempty"` // a provider reported no counts

	Cost     float64 `json:"estimated_cost_usd"`
	Unpriced bool    `json:"unpriced,omitempty"` // Cost leaves out a model whose price is unknown
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Input += other.Input
	u.Output += other.Output
	u.Cached += other.Cached
	u.Cost += other.Cost
	u.Unpriced = u.Unpriced || other.Unpriced
	u.Estimated = u.Estimated || other.Estimated
}

// sendableArguments stands an empty object in for malformed arguments, since
// servers refuse a whole conversation that holds any.
func (c Call) sendableArguments() string {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(c.Arguments), &object) != nil || object == nil {
		return "{}"
	}
	return c.Arguments
}
