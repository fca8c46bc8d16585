package loop

import (
	"slices"
	"strings"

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

// floor is the size of a request with all snipped that can be.
func floor(h session.History) int {
	size := session.RequestTokens(h.Request())
	for _, e := range answered(h.Visible()) {
		size -= snipGain(e)
	}
	return size
}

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

// nextSummary drafts one for all but the last keep tokens. It is nil if that would replace less than least.
func (r *run) nextSummary(keep, least int) *summaryJob {
	history := r.journal.History()
	_, visible := uncovered(history)
	task := history.Last(session.Task).ID
	for _, cut := range slices.Backward(cuts(visible)) {
		if kept, _ := weigh(visible[cut:], task); kept < keep {
			continue
		}
		if _, snipped := weigh(visible[:cut], task); snipped < least {
			break
		}
		return r.draftSummary(history, cut, nil)
	}
	return nil
}

// draftSummary covers the first n entries that no summary does, or as many as one
// request holds. With a direction, the user has asked, and it is a new baseline.
func (r *run) draftSummary(history session.History, n int, direction *string) *summaryJob {
	written, visible := uncovered(history)
	base := history.Summary()
	d := draft{digest: session.Digest{Form: session.Baseline, Base: base.ID, From: written[0].ID}, limit: r.budget.baseline()}
	var notes []string
	if base.Digest != nil {
		notes, d.digest.Form = base.Digest.Notes, session.Fold
		size := textsize.EstimateTokens(strings.Join(notes, "\n\n"))
		// A model that cannot keep to the size of a delta may keep to that of a baseline.
		if direction == nil && r.context.failures < 2 && len(notes) < maxNotes && size+r.budget.delta() <= r.budget.allNotes() {
			d.digest.Form, d.earlier, d.limit = session.Delta, notes, r.budget.delta()
		} else {
			d.replaces = size
		}
	}
	if direction != nil {
		d.digest.Direction = *direction
	}

	task := history.Last(session.Task)
	facts := struct {
		Task, Notes, Transcript, Direction, Flaw string
		Delta                                    bool
		Words                                    int
	}{
		Task: tellTask(task, int(r.budget)/16), Notes: quote(strings.Join(notes, "\n\n"), int(r.budget)/4),
		Direction: d.digest.Direction, Flaw: r.context.flaw, Delta: d.digest.Form == session.Delta, Words: d.limit / 3,
	}
	request := func() llm.Request {
		return llm.Request{System: prompt("summariser", nil), Messages: []llm.Message{{Role: llm.User, Text: prompt("summarise", facts)}}}
	}
	room := r.budget.summaryRequest() - min(r.context.hidden, int(r.budget)/8) - session.RequestTokens(request())
	facts.Transcript, n = fitTranscript(written[:n], room)
	d.request, d.digest.Through = request(), written[n-1].ID

	whole, snipped := weigh(visible[:n], task.ID)
	if direction != nil {
		snipped = whole
	}
	d.replaces += snipped
	return &summaryJob{draft: d, model: r.config.Model}
}
