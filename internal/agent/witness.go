package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/lode/lode/internal/agent/llm"
	"github.com/lode/lode/internal/agent/session"
)

// Witness is told each event before Emit is, and each [Exchange], with the id of
// the session that it belongs to. It may be called from several goroutines.
type Witness func(session string, event Event)

// Exchange is a request to a model that has ended, whether of the conversation
// or beside it. As one may end at any time, only a [Witness] gets it.
type Exchange struct {
	Step  session.Step
	Model string
	Reply llm.Reply
	Took  time.Duration
	Err   error
}

// Type implements [Event].
func (Exchange) Type() string { return "exchange" }

func (a *Agent) witness(event Event) {
	if a.config.Witness != nil {
		a.config.Witness(a.journal.ID(), event)
	}
}

// exchange is chat, before a witness.
func (a *Agent) exchange(ctx context.Context, model Model, step session.Step, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	began := time.Now()
	reply, err := a.chat(ctx, model, request, stream)
	told := reply
	estimateUsage(&told, session.RequestTokens(request), err != nil)
	a.witness(Exchange{Step: step, Model: cmp.Or(reply.Model, model.Model), Reply: told, Took: time.Since(began), Err: err})
	return reply, err
}
