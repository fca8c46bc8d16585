package loop

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Model is a chat model, with what the loop has to know of it. Every budget scales with its Window, which must be set.
type Model struct {
	Chat llm.Model
	session.Choice
	Vision bool // it can see images
	Serial bool // it is local or rate-limited, and so is sent one request at a time
}

// Client sends one conversation's requests to a model, and publishes an [event.Exchange] for each.
// It is safe for concurrent use.
type Client struct {
	Model
	recorder *event.Recorder
	line     *line
}

// line is what the clients of a conversation and of its subagents share.
type line struct {
	turn    *semaphore.Weighted
	limited atomic.Bool // the provider has answered with a rate limit
}

// NewClient gives a client for the conversation of recorder.
func NewClient(model Model, recorder *event.Recorder) *Client {
	return &Client{model, recorder, &line{turn: semaphore.NewWeighted(1)}}
}

// For gives a client for another conversation, whose requests take turns with c's if they have to.
func (c *Client) For(recorder *event.Recorder) *Client { return &Client{c.Model, recorder, c.line} }

// Serial reports whether the model gets one request at a time.
func (c *Client) Serial() bool { return c.Model.Serial || c.line.limited.Load() }

// Send fills in an estimate for counts that the provider does not give.
// A request that failed before anything arrived has used no tokens.
func (c *Client) Send(ctx context.Context, step session.Step, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	began := time.Now()
	reply, err := c.sendInTurn(ctx, request, stream)
	if usage := &reply.Usage; usage.Input == 0 && (err == nil || reply.Text+reply.Reasoning != "") {
		usage.Input, usage.Output, usage.Estimated = session.RequestTokens(request), session.MessageTokens(reply.Message), true
	}
	c.recorder.Publish(event.Exchange{Step: step, Model: cmp.Or(reply.Model, c.Model.Model), Reply: reply, Took: time.Since(began), Err: err})
	return reply, err
}

func (c *Client) sendInTurn(ctx context.Context, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	if c.Serial() {
		if err := c.line.turn.Acquire(ctx, 1); err != nil {
			return llm.Reply{}, err
		}
		defer c.line.turn.Release(1)
	}
	reply, err := c.Chat.Chat(ctx, request, stream)
	if reply.RateLimited {
		c.line.limited.Store(true)
	}
	return reply, err
}

// Aside asks the model something outside the conversation. The journal keeps
// the reply and its cost under step, and later requests show neither.
func (c *Client) Aside(ctx context.Context, step session.Step, request llm.Request) (llm.Reply, error) {
	request.Messages = slices.Clone(request.Messages)
	for i, m := range request.Messages { // not all of it comes from the journal
		request.Messages[i].Text = c.recorder.Secrets.Mask(m.Text)
	}
	began := time.Now()
	reply, err := c.Send(ctx, step, request, func(llm.Delta) {})
	if reply.Usage.Input == 0 {
		return reply, err
	}
	entry := session.Entry{Kind: session.Aside, Step: step, Reply: &reply, Millis: time.Since(began).Milliseconds()}
	if step == session.Summarise { // any other may hold facts that are later forgotten
		entry.Request = &request
	}
	return reply, cmp.Or(c.recorder.Record(entry), err)
}

// RecordChoice journals the model, unless the conversation has it already.
func (c *Client) RecordChoice() error {
	was, is := c.recorder.History().Header().Choice, c.Choice
	if was.Model == is.Model && was.Thinking == is.Thinking && was.Window == is.Window && maps.Equal(was.Settings, is.Settings) {
		return nil
	}
	return c.recorder.Record(session.Entry{Kind: session.Switch, Header: &session.Header{Choice: is}})
}
