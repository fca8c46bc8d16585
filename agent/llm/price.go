package llm

// Price is what a model costs, in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// billing is what bears on a reply's cost besides its Usage.
type billing struct {
	written  int      // tokens of the prompt that went into a cache
	unlisted int      // thinking that the output count leaves out, as Gemini's does
	charged  *float64 // the provider's own figure, as OpenRouter gives
}

// price fills in the cost of reply. A nil p is an unknown price.
func (p *Price) price(req Request, reply *Reply) {
	u, b := &reply.Usage, reply.billing
	switch {
	case b.charged != nil:
		u.Cost = *b.charged
	case *u == Usage{} && reply.Text+reply.Reasoning == "" && reply.Calls == nil: // nothing arrived
	case p == nil:
		u.Unpriced = true
	case *p != Price{}:
		if u.Input == 0 {
			u.Input, u.Output, u.Estimated = roughTokens(req), roughTokens(Request{Messages: []Message{reply.Message}}), true
		}
		fresh := max(0, u.Input-u.Cached-b.written)
		u.Cost = (float64(fresh)*p.Input + float64(u.Cached)*p.CacheRead + float64(b.written)*p.CacheWrite + float64(u.Output+b.unlisted)*p.Output) / 1e6
	}
}

// roughTokens lets a reply that came without counts still weigh against a limit on cost.
func roughTokens(req Request) int {
	size := len(req.System)
	for _, tool := range req.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, m := range req.Messages {
		size += len(m.Text) + len(m.Reasoning)
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	return size*2/7 + 1
}
