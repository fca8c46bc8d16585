package compact

import (
	"slices"
	"strings"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
)

// maxNotes is how many summaries, a baseline and its deltas, stand side by side.
const maxNotes = 4

// draft is a request for a summary, and what its answer is held to.
type draft struct {
	digest   session.Digest
	request  llm.Request
	earlier  []string // the notes that stay
	limit    int      // tokens
	replaces int      // tokens
}

func (d draft) tokens() int { return session.RequestTokens(d.request) }

// uncovered is the part of h that no summary covers, as it was written and as the model has it.
func uncovered(h session.History) (written, visible session.History) {
	written = h
	if digest := h.Summary().Digest; digest != nil {
		_, written = h.Split(digest.Through)
	}
	visible = h.Visible()
	return written, visible[len(visible)-len(written):]
}

// cuts lists the places where a summary may end: before a task or a reply, so
// that no call is parted from its result, and nothing unanswered is covered.
func cuts(h session.History) []int {
	var places []int
	for i, e := range h {
		if i > 0 && h[i-1].Revised != session.Added && (e.Kind == session.Task || e.Answers()) {
			places = append(places, i)
		}
	}
	return places
}

// weigh is the size of what a summary of span would replace: all of it, and what snips would leave.
func weigh(span session.History, task int) (whole, snipped int) {
	for _, e := range span {
		stays := e.Header != nil || e.Kind == session.Agreed || e.ID >= task && (e.Kind == session.Task || e.Kind == session.Steer || e.Kind == session.Recalled)
		if !stays {
			whole, snipped = whole+e.Tokens(), snipped+e.Tokens()-snipGain(e)
		}
	}
	return whole, snipped
}

// nextDraft covers all but the last keep tokens. It is nil if that would replace less than least.
func (s state) nextDraft(keep, least int) *draft {
	_, visible := uncovered(s.history)
	task := s.history.Last(session.Task).ID
	for _, cut := range slices.Backward(cuts(visible)) {
		if kept, _ := weigh(visible[cut:], task); kept < keep {
			continue
		}
		if _, snipped := weigh(visible[:cut], task); snipped < least {
			break
		}
		return s.draft(cut, nil)
	}
	return nil
}

// directedDraft covers all but a last exchange that is short, or that is not over. It is nil if there is too little.
func (s state) directedDraft(direction string) *draft {
	_, visible := uncovered(s.history)
	end := 0
	if places := cuts(visible); places != nil {
		end = places[len(places)-1]
	}
	if size, _ := weigh(visible[end:], 0); size > s.recent() && visible.Answered() {
		end = len(visible)
	}
	if whole, _ := weigh(visible[:end], s.history.Last(session.Task).ID); whole < 2*budget.MinShare {
		return nil
	}
	return s.draft(end, &direction)
}

// draft covers the first n entries that no summary does, or as many as one
// request holds. With a direction, the user has asked, and it is a new baseline.
func (s state) draft(n int, direction *string) *draft {
	// The room for the notes of each form of summary, and for all that stand side by side.
	baseline, delta, allNotes := min(s.share(10), 3000), min(s.share(20), 1500), min(s.share(7), 6000)

	written, visible := uncovered(s.history)
	base := s.history.Summary()
	d := &draft{digest: session.Digest{Form: session.Baseline, Base: base.ID, From: written[0].ID}, limit: baseline}
	var notes []string
	if base.Digest != nil {
		notes, d.digest.Form = base.Digest.Notes, session.Fold
		size := textsize.EstimateTokens(strings.Join(notes, "\n\n"))
		// A model that cannot keep to the size of a delta may keep to that of a baseline.
		if direction == nil && s.failed.times < 2 && len(notes) < maxNotes && size+delta <= allNotes {
			d.digest.Form, d.earlier, d.limit = session.Delta, notes, delta
		} else {
			d.replaces = size
		}
	}
	if direction != nil {
		d.digest.Direction = *direction
	}

	task := s.history.Last(session.Task)
	facts := struct {
		Task, Notes, Transcript, Direction, Flaw string
		Delta                                    bool
		Words                                    int
	}{
		Task: tellTask(task, s.share(16)), Notes: quote(strings.Join(notes, "\n\n"), s.share(4)),
		Direction: d.digest.Direction, Flaw: s.failed.flaw, Delta: d.digest.Form == session.Delta, Words: d.limit / 3,
	}
	request := func() llm.Request {
		return llm.Request{System: fill("summariser", nil), Messages: []llm.Message{{Role: llm.User, Text: fill("summarise", facts)}}}
	}
	// It leaves more room than a request of the conversation, for a model that thinks first.
	room := int(s.window)*3/4 - min(s.hidden, s.share(8)) - session.RequestTokens(request())
	facts.Transcript, n = fitTranscript(written[:n], room)
	d.request, d.digest.Through = request(), written[n-1].ID

	whole, snipped := weigh(visible[:n], task.ID)
	if direction != nil {
		snipped = whole
	}
	d.replaces += snipped
	return d
}
