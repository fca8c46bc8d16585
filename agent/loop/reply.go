package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// maxBadReplies is how many unusable replies in a row end a task.
const maxBadReplies = 3

// reply asks the model until it gives tool calls or a whole answer.
func (r *run) reply(ctx context.Context) error {
	r.answer = ""
	for attempt := 1; ; attempt++ {
		if err := r.hold(ctx); err != nil {
			return err
		}
		reply, err := r.request(ctx)
		flaw, correction := "", ""
		switch {
		case errors.Is(err, llm.ErrBadCall):
			flaw, correction = "a malformed tool call", prompt("bad-call", providerWords(err))
		case err != nil:
			return err
		case len(reply.Calls) > 0:
			r.answer = ""
			return nil
		case strings.Contains("\n"+reply.Text, "\n<tool_call>"):
			flaw, correction = "a malformed tool call", prompt("bad-call", nil)
		case reply.CutOff:
			r.answer += reply.Text
			flaw, correction = "cut off at its length limit", prompt("cut-off", nil)
		case strings.TrimSpace(reply.Text) == "":
			flaw, correction = "empty", prompt("empty", nil)
		default:
			r.answer = strings.TrimSpace(r.answer + reply.Text)
			return nil
		}
		if attempt == maxBadReplies {
			return stopf(BadReplies, "%d replies in a row were unusable; the last was %s", attempt, flaw)
		}
		r.notify("the reply was " + flaw + "; asking again")
		if err := r.journal.Append(session.Entry{Kind: session.Note, Text: correction}); err != nil {
			return err
		}
	}
}

func providerWords(err error) string {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Message
	}
	return err.Error()
}

// request sends the conversation. If the provider finds it too long, it sends
// a shorter one, once.
func (r *run) request(ctx context.Context) (llm.Reply, error) {
	reply, err := r.send(ctx)
	if !errors.Is(err, llm.ErrOverflow) {
		return reply, err
	}
	if freed, snipErr := r.shrink(ctx); snipErr != nil || !freed {
		return reply, cmp.Or(snipErr, err)
	}
	r.notify("the provider found the request too long; asking again with a shorter one")
	return r.send(ctx)
}

// send sends the conversation as the journal has it, and journals what came of that.
func (r *run) send(ctx context.Context) (llm.Reply, error) {
	if r.turns >= r.config.MaxTurns {
		return llm.Reply{}, stopf(MaxTurns, "the model had not finished by request %d", r.turns)
	}
	if err := r.makeRoom(ctx); err != nil {
		return llm.Reply{}, err
	}
	history := r.journal.History()
	request := history.Request()
	estimate := session.RequestTokens(request)
	if err := r.afford(estimate); err != nil {
		return llm.Reply{}, err
	}
	r.turns++
	step := history.Step()
	r.config.Emit(Requesting{Turn: r.turns, Step: step, Request: request})
	began := time.Now()
	reply, err := r.exchange(ctx, r.config.Model, step, request, r.stream)
	entry := session.Entry{Kind: session.Reply, Reply: &reply, Through: history[len(history)-1].ID, Millis: time.Since(began).Milliseconds()}
	if err != nil {
		entry.Status, reply.Calls = session.RequestFailed, nil // they may be incomplete
	} else if len(reply.Calls) == 0 {
		reply.Text, reply.Calls = llm.RecoverCalls(reply.Text, request.Tools)
	}
	r.nameCalls(reply.Calls)

	r.charge(&reply, estimate, err != nil)
	r.config.Emit(Replied{
		Turn: r.turns, Usage: reply.Usage, Model: reply.Model, Retries: reply.Retries, Fallbacks: reply.Fallbacks,
		Failed: err != nil, Message: reply.Message,
	})
	return reply, cmp.Or(r.journal.Append(entry), err)
}

func (r *run) stream(delta llm.Delta) {
	if delta.Notice != "" {
		r.notify(delta.Notice)
	}
	if delta.Reasoning != "" {
		r.config.Emit(Reasoning{delta.Reasoning})
	}
	if delta.Text != "" {
		r.config.Emit(Text{delta.Text})
	}
}

// nameCalls gives an id to each call that came without one of its own.
func (r *run) nameCalls(calls []llm.Call) {
	taken := map[string]bool{"": true}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = fmt.Sprintf("call_%d_%d", len(r.journal.History()), i)
		}
		taken[calls[i].ID] = true
	}
}
