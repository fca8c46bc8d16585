package compact

import (
	"slices"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/session"
)

// retrievable are the kinds of entry that a snip replaces with a preview, the first to give way.
var retrievable = []session.Kind{session.Context, session.Result, session.Test, session.Recalled}

// planSnip picks the oldest retrieved code and results, then the bulk of the oldest replies, and at need of the last.
// What the model has yet to answer stays, as do its words and the user's. It also gives the size that would be left.
func (s state) planSnip() (ids []int, size int) {
	size = s.size()
	visible := s.history.Visible()
	old := answered(visible)
	pick := func(from session.History, goal int, kinds ...session.Kind) {
		picked, saved := s.oldest(from, size-goal, kinds...)
		ids, size = append(ids, picked...), size-saved
	}
	goal := s.share(2) // well below the limit, as each rewrite makes a prompt cache start over
	pick(old, goal, retrievable...)
	pick(old, goal, session.Reply)
	pick(visible[len(old):], s.window.Request(), session.Reply)
	return ids, size
}

// oldest picks entries of the given kinds until snipping them saves want tokens.
// The facts that were recalled for the present task stay.
func (s state) oldest(from session.History, want int, kinds ...session.Kind) (ids []int, saved int) {
	task := s.history.Last(session.Task).ID
	for _, e := range from {
		if saved >= want || !slices.Contains(kinds, e.Kind) || e.Kind == session.Recalled && e.ID > task {
			continue
		}
		if gain := snipGain(e); gain > 0 {
			ids, saved = append(ids, e.ID), saved+gain
		}
	}
	return ids, saved
}

// snippedSize is that of the next request with all snipped that can be.
func (s state) snippedSize() int {
	size := s.size()
	for _, e := range answered(s.history.Visible()) {
		size -= snipGain(e)
	}
	return size
}

// snipGain is what a snip of e would save, if that is worth it.
func snipGain(e session.Entry) int {
	switch e.Kind {
	case session.Context, session.Result, session.Test, session.Recalled, session.Reply:
		if gain := e.Tokens() - e.Snip().Tokens(); gain > budget.MinSaving && e.Revised != session.Added && e.Question == "" {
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
