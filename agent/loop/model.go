package loop

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Model is a chat model, with what the agent has to know of it. Every budget
// scales with its Window, which must be set.
type Model struct {
	Chat llm.Model
	session.Choice
	Vision bool // it can see images
	// Scarce marks a local or rate-limited model, which is sent one request at a time.
	Scarce bool
}

// SetModel goes on with another model or thinking level. It needs the agent idle.
func (a *Agent) SetModel(model Model) error {
	return a.whileIdle(func() error {
		a.useModel(model)
		return a.noteModel()
	})
}

// KeepSettings replaces the model's Settings. It needs the agent idle.
func (a *Agent) KeepSettings(settings map[string]string) error {
	return a.whileIdle(func() error {
		a.config.Model.Settings = settings
		return a.noteModel()
	})
}

// noteModel journals the model, unless the conversation has it already.
func (a *Agent) noteModel() error {
	was, is := a.journal.History().Header().Choice, a.config.Model.Choice
	if was.Model == is.Model && was.Thinking == is.Thinking && was.Window == is.Window && maps.Equal(was.Settings, is.Settings) {
		return nil
	}
	return a.journal.Append(session.Entry{Kind: session.Switch, Header: &session.Header{Choice: is}})
}

// aside asks the model something outside the conversation. The journal keeps
// the reply and its cost under step, and later requests show neither.
func (a *Agent) aside(ctx context.Context, model Model, step session.Step, request llm.Request) (llm.Reply, error) {
	began := time.Now()
	reply, err := a.exchange(ctx, model, step, request, func(llm.Delta) {})
	if !estimateUsage(&reply, session.RequestTokens(request), err != nil) {
		return reply, err
	}
	entry := session.Entry{Kind: session.Aside, Step: step, Reply: &reply, Millis: time.Since(began).Milliseconds()}
	if step == session.Summarise { // any other may hold facts that are later forgotten
		entry.Request = &request
	}
	return reply, cmp.Or(a.journal.Append(entry), err)
}

// useModel forgets what was learnt of the model before.
func (a *Agent) useModel(model Model) {
	a.context.close()
	a.context.limited.Store(false)
	a.context.hidden, a.context.failures, a.context.flaw = 0, 0, ""
	a.config.Model = model
	a.setBudget(budget(model.Window))
}

func (a *Agent) scarce(model Model) bool { return model.Scarce || a.context.limited.Load() }

// chat is the way of every request to a model. A scarce one gets one at a time.
func (a *Agent) chat(ctx context.Context, model Model, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	if c := &a.context; a.scarce(model) {
		c.makeLine.Do(func() { c.line = make(chan struct{}, 1) })
		select {
		case c.line <- struct{}{}:
			defer func() { <-c.line }()
		case <-ctx.Done():
			return llm.Reply{}, ctx.Err()
		}
	}
	reply, err := model.Chat.Chat(ctx, request, stream)
	if reply.RateLimited {
		a.context.limited.Store(true)
	}
	return reply, err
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
