package loop

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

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

// size is that of the next request, as the provider is expected to count it.
func (r *run) size() int {
	return session.RequestTokens(r.journal.History().Request()) + r.context.hidden
}

// makeRoom sees that the next request fits, and has a summary prepared if one will soon be needed.
func (r *run) makeRoom(ctx context.Context) error {
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	if r.size() > r.budget.request() {
		if err := r.rewrite(ctx, 0); err != nil {
			return err
		}
	}
	if !r.scarce(r.config.Model) {
		r.prepareSummary(0)
	}
	return nil
}

// roomForPack makes room for a task's pack, and returns its share. That comes
// first, as a pack refers to lines that the model has and does not repeat them.
func (r *run) roomForPack(ctx context.Context) (int, error) {
	if err := r.catchUp(ctx); err != nil {
		return 0, err
	}
	if pack := r.budget.pack(0); r.size()+pack > r.budget.request() {
		if err := r.rewrite(ctx, pack); err != nil {
			return 0, err
		}
	}
	return r.budget.pack(r.size()), nil
}

// rewrite frees much at once, with room for so many tokens more if it can. It
// uses a summary that is ready, snips, and waits for a summary only if snips will not do.
func (r *run) rewrite(ctx context.Context, more int) error {
	if err := r.useCandidate(); err != nil {
		return err
	}
	summaryErr := r.summariseToFit(ctx, more)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ids, size := r.planSnip()
	if size > r.budget.request() {
		if err := r.refresh(); err != nil {
			return err
		}
		ids, size = r.planSnip()
	}
	switch {
	case size-r.context.hidden <= r.budget.request():
		return r.snip(ids)
	case summaryErr == nil:
		return stopf(WindowFull, "the conversation needs about %d tokens and room to reply, the window is %d, and compaction frees no more", size, r.budget)
	case errors.Is(summaryErr, ErrSummaryRejected):
		return stopf(WindowFull, "the conversation needs about %d tokens and room to reply, the window is %d, and %v", size, r.budget, summaryErr)
	}
	return summaryErr
}

// planSnip picks the oldest retrieved code and results, then the bulk of the oldest replies, and
// at need of the last. What the model has yet to answer stays, as do its words and the user's.
func (r *run) planSnip() (ids []int, size int) {
	size = r.size()
	visible := r.journal.History().Visible()
	old := answered(visible)
	pick := func(from session.History, goal int, kinds ...session.Kind) {
		picked, saved := r.oldest(from, size-goal, kinds...)
		ids, size = append(ids, picked...), size-saved
	}
	pick(old, r.budget.afterRewrite(), session.Context, session.Result, session.Test, session.Recalled)
	pick(old, r.budget.afterRewrite(), session.Reply)
	pick(visible[len(old):], r.budget.request(), session.Reply)
	return ids, size
}

// shrink answers a provider that found a request too long, and takes the size of
// that request for the window from now on. It snips all that is old and
// summarises if much is left, or failing that it snips the newest code and results.
func (r *run) shrink(ctx context.Context) (freed bool, err error) {
	size := r.size()
	r.setBudget(min(r.budget, max(budget(size-r.context.hidden), minWindow)))
	if err := r.await(ctx); err != nil {
		return false, err
	}
	if err := r.useCandidate(); err != nil {
		return false, err
	}
	if job := r.nextSummary(0, r.budget.worthSummary()); job != nil && r.context.failures < maxSummaryFailures {
		_ = r.summariseNow(ctx, job) // it is reported, and snips may do
	}
	visible := r.journal.History().Visible()
	ids, _ := r.oldest(answered(visible), size, session.Context, session.Result, session.Test, session.Recalled, session.Reply)
	if ids == nil && r.size() >= size {
		ids, _ = r.oldest(visible, size, session.Context, session.Result, session.Test)
	}
	if err := errors.Join(ctx.Err(), r.snip(ids)); err != nil {
		return false, err
	}
	return r.size() < size, nil
}

func (r *run) snip(ids []int) error {
	if ids == nil {
		return nil
	}
	entry := r.measured(session.Entry{Kind: session.Snip, Snipped: ids})
	if err := r.journal.Append(entry); err != nil {
		return err
	}
	r.config.Emit(Snipped{ids, *entry.Room})
	return nil
}

// measured is a rewrite with what it will do to the size of a request.
func (r *run) measured(rewrite session.Entry) session.Entry {
	after := session.RequestTokens(with(r.journal.History(), rewrite).Request()) + r.context.hidden
	rewrite.Room = &session.Room{Window: int(r.budget), Before: r.size(), After: after}
	return rewrite
}

// with is h as it will be once e is in the journal.
func with(h session.History, e session.Entry) session.History {
	e.ID = h[len(h)-1].ID + 1
	return append(slices.Clip(h), e)
}

// oldest picks entries of the given kinds until snipping them saves want tokens.
// The facts that were recalled for this task stay.
func (r *run) oldest(h session.History, want int, kinds ...session.Kind) (ids []int, saved int) {
	for _, e := range h {
		if saved >= want || !slices.Contains(kinds, e.Kind) || e.Kind == session.Recalled && e.ID > r.entry {
			continue
		}
		if gain := snipGain(e); gain > 0 {
			ids, saved = append(ids, e.ID), saved+gain
		}
	}
	return ids, saved
}

// snipGain is what a snip of e would save, if that is worth it.
func snipGain(e session.Entry) int {
	switch e.Kind {
	case session.Context, session.Result, session.Test, session.Recalled, session.Reply:
		if gain := e.Tokens() - e.Snip().Tokens(); gain > minSaving && e.Revised != session.Added {
			return gain
		}
	}
	return 0
}

// answered is the part of h that comes before the model's last reply.
func answered(h session.History) session.History {
	for i, e := range slices.Backward(h) {
		if e.Answers() {
			return h[:i]
		}
	}
	return nil
}
