package session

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
