package agent

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// contextState is the upkeep of the context that outlasts a task.
type contextState struct {
	window  atomic.Int64 // the budget, for those who cannot wait for the agent to be idle
	limited atomic.Bool  // the model has hit a rate limit
	writing atomic.Int32 // summaries on their way

	// job is the summary whose outcome has not been collected.
	job atomic.Pointer[summaryJob]
	// line is held during a request to a scarce model.
	line     chan struct{}
	makeLine sync.Once

	// The rest belongs to whoever keeps the agent busy.
	hidden   int    // tokens by which the provider's last count exceeded the estimate
	failures int    // of summaries, in a row
	flaw     string // of the last
	failedAt int    // the length of the conversation then
	failedIn int    // the entry of the task then
}

// close stops a summary in the background, and does not wait for it.
func (c *contextState) close() {
	if job := c.job.Load(); job != nil {
		job.cancel()
	}
}

// useModel forgets what was learnt of the model before.
func (a *Agent) useModel(model Model) {
	a.context.close()
	a.context.limited.Store(false)
	a.context.hidden, a.context.failures, a.context.flaw = 0, 0, ""
	a.config.Model = model
	a.setBudget(budget(model.Window))
}

func (a *Agent) setBudget(b budget) {
	a.budget = b
	a.context.window.Store(int64(b))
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

// ContextUse is how full the window is, in estimated tokens.
type ContextUse struct {
	// Window is less than the model's once its provider has refused a request as too long.
	Window      int          `json:"window"`
	Used        int          `json:"used"` // by the next request
	Parts       session.Fill `json:"parts"`
	Summarising bool         `json:"summarising,omitempty"`
}

// Context measures the conversation. It may be called while a task runs.
func (a *Agent) Context() ContextUse {
	fill := a.journal.History().Fill()
	return ContextUse{Window: int(a.context.window.Load()), Used: fill.Total(), Parts: fill, Summarising: a.context.writing.Load() > 0}
}
