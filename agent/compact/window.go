// Package compact keeps a conversation within its model's window. It snips old results, which the model can read
// again, and it replaces old messages with summaries, which it writes in the background where it can.
//
// Its names may change in any release.
package compact

import (
	"context"
	"embed"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/prompt"
	"github.com/lode/lode/agent/session"
)

//go:embed prompts
var prompts embed.FS

var fill = prompt.Load(prompts)

var (
	// ErrRejected is matched by the error for a summary that failed a check.
	ErrRejected = errors.New("the summary was rejected")
	// ErrNothingToCompact means that a summary would free nothing.
	ErrNothingToCompact = errors.New("nothing to compact: a summary would be no shorter than what it replaces")
	// ErrLongDirection is matched by the error for a direction that does not fit.
	ErrLongDirection = errors.New("the direction is too long")
)

// RestDelay is how long a conversation is idle before a summary begins between
// tasks. A program that ends with its task is gone by then, and pays for none.
var RestDelay = time.Second

// Model writes the summaries.
type Model interface {
	// Aside asks something outside the conversation.
	Aside(ctx context.Context, step session.Step, request llm.Request) (llm.Reply, error)
	// Serial reports whether it takes one request at a time, so that a summary would hold the task up.
	Serial() bool
}

// Window is the upkeep of one conversation's context. It outlasts the tasks.
// Budget, Use and Close may be called at any time, and the rest by whoever runs the task.
type Window struct {
	recorder  *event.Recorder
	tokens    atomic.Int64
	hidden    int // tokens by which the provider's last count exceeded the estimate
	changed   func() []string
	summaries summariser
}

// New gives the window of so many tokens for a conversation.
func New(recorder *event.Recorder, model Model, tokens budget.Window) *Window {
	w := &Window{recorder: recorder, summaries: summariser{recorder: recorder}}
	w.SetModel(model, tokens)
	return w
}

// SetModel forgets what was learnt of the model before.
func (w *Window) SetModel(model Model, tokens budget.Window) {
	w.Close()
	w.tokens.Store(int64(tokens))
	w.hidden, w.summaries.model, w.summaries.failed = 0, model, failures{}
}

// Begin opens a run of a task. meter pays for summaries, and changed lists the files that the task has changed.
func (w *Window) Begin(meter *budget.Meter, changed func() []string) {
	w.changed, w.summaries.meter, w.summaries.failed.inThisRun = changed, meter, false
}

// Close stops a summary in the background, and does not wait for it.
func (w *Window) Close() {
	if job := w.summaries.job.Load(); job != nil {
		job.cancel()
	}
}

// Settle stops a summary in the background, waits for it, and charges what it has cost.
func (w *Window) Settle() {
	w.Close()
	_ = w.summaries.await(context.Background()) // only a context that ends gives an error
}

// Discard stops a summary in the background and forgets it, as it tells of messages that another branch may not have.
func (w *Window) Discard() {
	if job := w.summaries.job.Swap(nil); job != nil {
		job.cancel()
		<-job.done
	}
}

// Budget is less than the model's window once its provider has refused a request as too long.
func (w *Window) Budget() budget.Window { return budget.Window(w.tokens.Load()) }

// Limit lowers the budget to so many tokens.
func (w *Window) Limit(tokens int) {
	w.tokens.Store(int64(min(int(w.Budget()), max(tokens, budget.MinWindow))))
}

// Use is how full a window is, in estimated tokens.
type Use struct {
	Window      int          `json:"window"`
	Used        int          `json:"used"` // by the next request
	Parts       session.Fill `json:"parts"`
	Summarising bool         `json:"summarising,omitempty"`
}

// Use measures the conversation.
func (w *Window) Use() Use {
	parts := w.recorder.History().Fill()
	return Use{Window: int(w.Budget()), Used: parts.Total(), Parts: parts, Summarising: w.summaries.writing.Load() > 0}
}

// Size is that of the next request, as the provider is expected to count it.
func (w *Window) Size() int { return w.now().size() }

// Pending is the size of a request for a summary that has yet to be charged.
func (w *Window) Pending() int { return w.summaries.pending() }

// Observe takes in by how many tokens the provider's count of a request exceeded the estimate.
// That is believed by steps, so that one absurd count does not empty the context.
func (w *Window) Observe(drift int) {
	s := w.now()
	w.hidden = max(0, min(drift, w.hidden+s.share(8), s.share(2)))
}

// Fit sees that the next request fits, and has a summary prepared if one will soon be needed.
func (w *Window) Fit(ctx context.Context) error {
	if err := w.Reserve(ctx, 0); err != nil {
		return err
	}
	if !w.summaries.model.Serial() {
		w.prepareSummary(0)
	}
	return nil
}

// Reserve sees that the next request fits, with room for so many tokens more if it can. It frees much at once:
// it uses a summary that is ready, snips, and waits for a summary only if snips will not do.
func (w *Window) Reserve(ctx context.Context, more int) error {
	limit := w.Budget().Request()
	if err := w.summaries.catchUp(ctx); err != nil || w.Size()+more <= limit {
		return err
	}
	if err := w.useCandidate(); err != nil {
		return err
	}
	summaryErr := w.summariseToFit(ctx, more)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ids, size := w.now().planSnip()
	if size > limit {
		if err := w.refresh(); err != nil {
			return err
		}
		ids, size = w.now().planSnip()
	}
	const full = "the conversation needs about %d tokens and room to reply, the window is %d, and %v"
	switch {
	case size-w.hidden <= limit:
		return w.snip(ids)
	case summaryErr == nil:
		return event.WindowFull.Errorf(full, size, w.Budget(), "compaction frees no more")
	case errors.Is(summaryErr, ErrRejected):
		return event.WindowFull.Errorf(full, size, w.Budget(), summaryErr)
	}
	return summaryErr
}

// Shrink answers a provider that found a request too long, and takes the size of that request for the window from
// now on. It snips all that is old and summarises if much is left, or failing that it snips the newest code and results.
func (w *Window) Shrink(ctx context.Context) (freed bool, err error) {
	size := w.Size()
	w.Limit(size - w.hidden)
	if err := w.summaries.await(ctx); err != nil {
		return false, err
	}
	if err := w.useCandidate(); err != nil {
		return false, err
	}
	s := w.now()
	if d := s.nextDraft(0, s.worthSummary()); d != nil && s.failed.times < maxFailures {
		_ = w.summariseNow(ctx, d) // a failure is reported, and snips may do
	}
	s = w.now()
	visible := s.history.Visible()
	ids, _ := s.oldest(answered(visible), size, append(retrievable, session.Reply)...)
	if ids == nil && s.size() >= size {
		ids, _ = s.oldest(visible, size, session.Context, session.Result, session.Test)
	}
	if err := errors.Join(ctx.Err(), w.snip(ids)); err != nil {
		return false, err
	}
	return w.Size() < size, nil
}

// Rest ends a run of a task. With prepare, it leaves a summary to be written if one is due.
func (w *Window) Rest(prepare bool) {
	w.summaries.collect()
	if prepare {
		w.prepareSummary(RestDelay)
	}
}

// Compact replaces the conversation so far with one summary, which keeps what direction, if there is one, will need.
// A conversation that one request cannot hold takes several, and a failure leaves the earlier ones in effect.
func (w *Window) Compact(ctx context.Context, direction string, limits budget.Limits) (event.Compacted, error) {
	meter := &budget.Meter{Limits: limits}
	w.Begin(meter, func() []string { return nil })
	result := event.Compacted{Room: session.Room{Window: int(w.Budget()), Before: w.Size()}}
	err := w.summariseAll(ctx, strings.TrimSpace(direction))
	result.After, result.Usage = w.Size(), meter.Totals().Usage
	if digest := w.recorder.History().Summary().Digest; digest != nil {
		result.Summary = strings.Join(digest.Notes, "\n\n")
	}
	return result, err
}

func (w *Window) snip(ids []int) error {
	if ids == nil {
		return nil
	}
	return w.recorder.Record(w.now().measured(session.Entry{Kind: session.Snip, Snipped: ids}))
}

// state is a window at one moment. Its methods work out what to do, and do nothing.
type state struct {
	history session.History
	window  budget.Window
	hidden  int
	failed  failures
}

func (w *Window) now() state {
	return state{w.recorder.History(), w.Budget(), w.hidden, w.summaries.failed}
}

func (s state) size() int { return session.RequestTokens(s.history.Request()) + s.hidden }

// share is one of so many equal parts of the window.
func (s state) share(parts int) int { return int(s.window) / parts }

// worthSummary is the least that a summary should replace, with all snipped that can be.
func (s state) worthSummary() int { return s.share(8) }

// recent is how much of the conversation's end a summary leaves alone, unless room is short.
func (s state) recent() int { return s.share(8) }

// measured is a rewrite with what it will do to the size of a request.
func (s state) measured(rewrite session.Entry) session.Entry {
	after, next := s, rewrite
	next.ID = s.history[len(s.history)-1].ID + 1
	after.history = append(slices.Clip(s.history), next)
	rewrite.Room = &session.Room{Window: int(s.window), Before: s.size(), After: after.size()}
	return rewrite
}
