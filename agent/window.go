package agent

import (
	"fmt"
	"slices"

	"github.com/lode/lode/agent/session"
)

// contextState is the upkeep of the context that outlasts a task.
type contextState struct{}

func (contextState) close() {}

// budget shares out a window, in tokens. The caps keep a large window from
// being filled just because it is there.
type budget int

// The least that is of any use, in tokens.
const minWindow, minShare, minSaving = 4000, 200, 32

func (b budget) task() int    { return int(b) / 2 }
func (b budget) failure() int { return min(int(b)/8, 2000) }

// pack gives way to a long task, so that the first result still fits.
func (b budget) pack(used int) int {
	return max(min(int(b)/4, 4000, b.request()-used-b.result(1)), minShare)
}

// result is the room for each of the calls in one reply.
func (b budget) result(calls int) int { return max(min(int(b)/8, int(b)*3/8/calls, 6000), minShare) }

// request leaves room for the reply.
func (b budget) request() int { return int(b) * 7 / 8 }

// afterSnip lies well below request, as each snip makes a prompt cache start over.
func (b budget) afterSnip() int { return int(b) * 5 / 8 }

// makeRoom snips if the next request is too large: the oldest retrieved code
// and results, then the bulk of the oldest replies, and at need of the last.
// What the model has yet to answer stays, as do its words and the user's.
func (r *run) makeRoom() error {
	history := r.journal.History()
	size := session.RequestTokens(history.Request())
	if size+r.hidden <= r.budget.request() {
		return nil
	}
	visible := history.Visible()
	old := answered(visible)
	results, saved := oldest(old, size+r.hidden-r.budget.afterSnip(), session.Context, session.Result, session.Test)
	size -= saved
	replies, saved := oldest(old, size+r.hidden-r.budget.afterSnip(), session.Reply)
	size -= saved
	last, saved := oldest(visible[len(old):], size+r.hidden-r.budget.request(), session.Reply)
	if size -= saved; size > r.budget.request() {
		return stopf(WindowFull, "the conversation needs about %d tokens and room to reply, and the window is %d", size, r.budget)
	}
	return r.snip(slices.Concat(results, replies, last), "the window is nearly full; old results left out")
}

// shrink answers a provider that found a request too long. It snips all that
// is old, or failing that the newest code and results, and takes the size of
// that request for the window from now on.
func (r *run) shrink() (freed bool, err error) {
	history := r.journal.History()
	size, visible := session.RequestTokens(history.Request()), history.Visible()
	r.budget = min(r.budget, max(budget(size), minWindow))
	ids, _ := oldest(answered(visible), size, session.Context, session.Result, session.Test, session.Reply)
	if ids == nil {
		ids, _ = oldest(visible, size, session.Context, session.Result)
	}
	return ids != nil, r.snip(ids, "the provider found the request too long; asking again with results left out")
}

func (r *run) snip(ids []int, why string) error {
	if ids == nil {
		return nil
	}
	r.config.Emit(Notice{fmt.Sprintf("%s: %d", why, len(ids))})
	return r.journal.Append(session.Entry{Kind: session.Snip, Snipped: ids})
}

// oldest picks entries of the given kinds until snipping them saves want tokens.
func oldest(h session.History, want int, kinds ...session.Kind) (ids []int, saved int) {
	for _, e := range h {
		if saved >= want || !slices.Contains(kinds, e.Kind) {
			continue
		}
		if gain := e.Tokens() - e.Snip().Tokens(); gain > minSaving {
			ids, saved = append(ids, e.ID), saved+gain
		}
	}
	return ids, saved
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
