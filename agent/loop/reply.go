package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// maxBadReplies is how many unusable replies in a row end a task.
const maxBadReplies = 3

// nextReply asks the model until it gives tool calls or a whole answer.
func (l *Loop) nextReply(ctx context.Context) error {
	l.answer = ""
	for attempt := 1; ; attempt++ {
		if err := runSteps(ctx, l.Before); err != nil {
			return err
		}
		reply, err := l.request(ctx)
		var flaw, correction string
		switch {
		case errors.Is(err, llm.ErrBadCall):
			flaw, correction = "a malformed tool call", fill("bad-call", providerWords(err))
		case err != nil:
			return err
		case len(reply.Calls) > 0:
			l.answer = ""
			return nil
		case strings.Contains("\n"+reply.Text, "\n<tool_call>"):
			flaw, correction = "a malformed tool call", fill("bad-call", nil)
		case reply.CutOff:
			l.answer += reply.Text
			flaw, correction = "cut off at its length limit", fill("cut-off", nil)
		case strings.TrimSpace(reply.Text) == "":
			flaw, correction = "empty", fill("empty", nil)
		default:
			l.answer = strings.TrimSpace(l.answer + reply.Text)
			return nil
		}
		if attempt == maxBadReplies {
			return event.BadReplies.Errorf("%d replies in a row were unusable; the last was %s", attempt, flaw)
		}
		l.Recorder.Notify("the reply was " + flaw + "; asking again")
		if err := l.Note(correction); err != nil {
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

// request sends the conversation. If the provider finds it too long, it sends a shorter one, once.
func (l *Loop) request(ctx context.Context) (llm.Reply, error) {
	reply, err := l.send(ctx)
	if !errors.Is(err, llm.ErrOverflow) {
		return reply, err
	}
	if freed, shrinkErr := l.Window.Shrink(ctx); shrinkErr != nil || !freed {
		return reply, cmp.Or(shrinkErr, err)
	}
	l.Recorder.Notify("the provider found the request too long; asking again with a shorter one")
	return l.send(ctx)
}

// send sends the conversation as the journal has it, and journals what came of that.
func (l *Loop) send(ctx context.Context) (llm.Reply, error) {
	if l.turns >= l.MaxTurns {
		return llm.Reply{}, event.MaxTurns.Errorf("the model had not finished by request %d", l.turns)
	}
	if err := l.Window.Fit(ctx); err != nil {
		return llm.Reply{}, err
	}
	history := l.Recorder.History()
	request, step := history.Request(), history.Step()
	estimate := session.RequestTokens(request)
	if err := l.Meter.Afford(estimate + l.Window.Pending()); err != nil {
		return llm.Reply{}, err
	}

	l.turns++
	l.Recorder.Publish(event.Requesting{Turn: l.turns, Step: step, Request: request})
	began := time.Now()
	reply, err := l.Model.Send(ctx, step, request, l.stream())
	entry := session.Entry{Kind: session.Reply, Reply: &reply, Through: history[len(history)-1].ID, Millis: time.Since(began).Milliseconds()}
	if err != nil {
		entry.Status, reply.Calls = session.RequestFailed, nil // they may be incomplete
	} else if len(reply.Calls) == 0 {
		reply.Text, reply.Calls = llm.RecoverCalls(reply.Text, request.Tools)
	}
	nameCalls(reply.Calls, len(l.Recorder.History()))

	l.Meter.Charge(reply, estimate)
	if reply.Window > 0 {
		l.Window.Limit(reply.Window)
	}
	if reply.Usage.Input > 0 && !reply.Usage.Estimated {
		l.Window.Observe(reply.Usage.Input - estimate)
	}
	return reply, cmp.Or(l.Recorder.Record(entry), err)
}

// stream publishes the pieces of one request's reply. A notice comes between two tries, so it voids those before it.
func (l *Loop) stream() func(llm.Delta) {
	begun := false
	return func(delta llm.Delta) {
		if delta.Notice != "" {
			if begun {
				l.Recorder.Publish(event.Discarded{Turn: l.turns})
			}
			l.Recorder.Notify(delta.Notice)
		}
		begun = delta.Reasoning != "" || delta.Text != "" || begun && delta.Notice == ""
		if delta.Reasoning != "" {
			l.Recorder.Publish(event.Reasoning{Text: delta.Reasoning})
		}
		if delta.Text != "" {
			l.Recorder.Publish(event.Text{Text: delta.Text})
		}
	}
}

// nameCalls gives an id to each call that came without one of its own. position makes it unique in the conversation.
func nameCalls(calls []llm.Call, position int) {
	taken := map[string]bool{"": true}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = fmt.Sprintf("call_%d_%d", position, i)
		}
		taken[calls[i].ID] = true
	}
}
