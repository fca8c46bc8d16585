package agent

import (
	"sync"
	"sync/atomic"

	"github.com/lode/lode/internal/agent/session"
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

// dropSummary stops one that is on its way, as it tells of messages that another branch may not have.
func (c *contextState) dropSummary() {
	if job := c.job.Swap(nil); job != nil {
		job.cancel()
		<-job.done
	}
}
