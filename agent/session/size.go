package session

import (
	"bytes"
	"image"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/picture"
	"github.com/lode/lode/internal/text/textsize"
)

// framing is about what a chat template adds to a message or a tool, in tokens.
const framing = 10

// Providers charge for a picture by its area, and scale a large one down.
const pixelsPerToken, minImageTokens, maxImageTokens = 750, 260, picture.Tokens

// Tokens estimates what e adds to each request that holds it.
func (e Entry) Tokens() int { return RequestTokens(History{e}.request()) }

// RequestTokens estimates the size of a request.
func RequestTokens(req llm.Request) int {
	tokens := 0
	if req.System != "" {
		tokens += framing + textsize.EstimateTokens(req.System)
	}
	for _, tool := range req.Tools {
		tokens += 2*framing + textsize.EstimateTokens(tool.Name+tool.Description+string(tool.Parameters))
	}
	for _, message := range req.Messages {
		tokens += MessageTokens(message)
	}
	return tokens
}

// MessageTokens estimates the size of a message, with its pictures and the
// reasoning that a provider may want back.
func MessageTokens(m llm.Message) int {
	tokens, echoed := framing+textsize.EstimateTokens(m.Text), echoTokens(m.Echo)
	for _, call := range m.Calls {
		tokens += framing + textsize.EstimateTokens(call.Name+call.Arguments)
		echoed += echoTokens(call.Echo)
	}
	for _, image := range m.Images {
		tokens += imageTokens(image.Data)
	}
	if m.Tokens > 0 { // encrypted reasoning is several times as long as what the model reads of it
		echoed = min(echoed, framing+m.Tokens-tokens)
	}
	return tokens + max(echoed, textsize.EstimateTokens(m.Reasoning)) // an echo holds the reasoning again
}

func echoTokens(echo llm.Echo) int {
	tokens := 0
	for _, value := range echo {
		tokens += textsize.EstimateTokens(string(value))
	}
	return tokens
}

func imageTokens(data []byte) int {
	size, _, err := image.DecodeConfig(bytes.NewReader(data)) // package picture registers the formats
	if err != nil {
		return maxImageTokens
	}
	return min(max(size.Width*size.Height/pixelsPerToken, minImageTokens), maxImageTokens)
}

// Fill is the estimated size of a request by its parts, in tokens.
type Fill struct {
	System    int `json:"system"`
	Tools     int `json:"tools"`
	Summaries int `json:"summaries"`
	Retrieved int `json:"retrieved"` // packs
	Results   int `json:"results"`   // of tools and tests
	Messages  int `json:"messages"`  // the user's, the model's and lode's
}

// Total is the size of the request.
func (f Fill) Total() int {
	return f.System + f.Tools + f.Summaries + f.Retrieved + f.Results + f.Messages
}

// Fill measures the next request.
func (h History) Fill() Fill {
	visible := h.Visible()
	request := visible.request()
	var f Fill
	total := RequestTokens(request)
	request.Messages = nil
	fixed := RequestTokens(request)
	request.Tools = nil
	f.System = RequestTokens(request)
	f.Tools = fixed - f.System
	for _, e := range visible {
		tokens := e.Tokens()
		if e.UserText() != "" { // it shares a message
			tokens -= framing
		}
		switch {
		case e.Digest != nil:
			f.Summaries += tokens
		case e.Kind == Context:
			f.Retrieved += tokens
		case e.Kind == Result || e.Kind == Test:
			f.Results += tokens
		}
	}
	f.Messages = max(0, total-f.Total())
	return f
}
