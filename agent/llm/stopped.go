package llm

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"
)

// chat asks the link's model once. A provider charges for a prompt that it has received, so the input of a request
// that is stopped after that is estimated, even if nothing of the reply has come.
func (l Link) chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	var sent atomic.Bool
	trace := &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) { sent.Store(info.Err == nil) }}
	reply, err := l.Model.Chat(httptrace.WithClientTrace(ctx, trace), req, stream)
	if err != nil && ctx.Err() != nil && sent.Load() && reply.Usage.Input == 0 {
		reply.Usage.Input, reply.Usage.Estimated = roughTokens(req), true
		if reply.Text+reply.Reasoning != "" || reply.Calls != nil {
			reply.Usage.Output = roughTokens(Request{Messages: []Message{reply.Message}})
		}
	}
	return reply, err
}
