package loop

import (
	"slices"
	"strings"

	"github.com/lode/lode/agent/session"
)

// useCandidate puts the summary that waits into effect, if it is still one of this conversation.
func (r *run) useCandidate() error {
	history := r.journal.History()
	candidate := history.Last(session.Summary)
	if candidate.Status != session.SummaryCandidate || candidate.Digest == nil {
		return nil
	}
	digest := *candidate.Digest
	if history.Entry(digest.Through).ID == 0 || history.Summary().ID != digest.Base {
		return r.announce(session.Entry{Status: session.SummaryRejected, Text: "the conversation has gone back since", Digest: &digest})
	}
	if edit := history.SinceEdit(); edit != nil && edit[0].ID > candidate.ID {
		return r.announce(session.Entry{Status: session.SummaryRejected, Text: "the conversation has been edited since", Digest: &digest})
	}
	return r.announce(r.framed(digest))
}

// refresh lets go of what the summary in effect keeps for an earlier task.
func (r *run) refresh() error {
	summary := r.journal.History().Summary()
	if summary.Digest == nil {
		return nil
	}
	digest := *summary.Digest
	digest.Form, digest.Base = session.Refresh, summary.ID
	if entry := r.framed(digest); entry.Room.After+minSaving < entry.Room.Before {
		return r.announce(entry)
	}
	return nil
}

func (r *run) announce(e session.Entry) error {
	event, err := r.recordSummary(e)
	if err == nil {
		r.config.Emit(event)
	}
	return err
}

// framed is the entry that puts digest into effect. It adds what has to survive word for word.
func (r *run) framed(digest session.Digest) session.Entry {
	history := r.journal.History()
	covered, _ := history.Split(digest.Through)
	task, agreed := history.From(session.Task), history.Last(session.Agreed)
	frame := session.Frame{Request: prompt("summary-request", nil), Changed: r.changedPaths(history)}
	for _, e := range covered {
		own := len(task) > 0 && e.ID >= task[0].ID
		if e.ID == agreed.ID || own && (e.Kind == session.Task || e.Kind == session.Steer || e.Kind == session.Recalled) {
			frame.Kept = append(frame.Kept, e.ID)
		}
	}
	if at := slices.IndexFunc(covered, func(e session.Entry) bool { return e.Kind == session.Task }); at >= 0 && covered[at].ID != task[0].ID && covered[at].Text != "" {
		// It gives way to a long task.
		room := max(min(int(r.budget)/8, r.budget.task()-task[0].Tokens()-agreed.Tokens()), minSaving)
		frame.Opening = prompt("summary-opening", clipped(covered[at].Text, room, covered[at]))
	}

	notes := struct {
		Plan  string
		Notes []string
	}{Notes: digest.Notes}
	if at := slices.IndexFunc(task, session.Entry.Answers); agreed.ID == 0 && at >= 0 && task[at].ID <= digest.Through && len(task[at].Reply.Calls) > 0 {
		notes.Plan = clipped(strings.TrimSpace(task[at].Reply.Text), int(r.budget)/8, task[at])
	}
	frame.Notes = prompt("summary-notes", notes)
	frame.Closing = prompt("summary-closing", listPaths(frame.Changed, int(r.budget)/16))

	digest.Frame = &frame
	entry := session.Entry{Kind: session.Summary, Status: session.SummaryActive, Digest: &digest}
	if digest.Form == session.Fold {
		entry.Status = session.SummaryFolded
	}
	return r.measured(entry)
}

// changedPaths lists what the conversation has changed so far.
func (r *run) changedPaths(history session.History) []string {
	var paths []string
	for _, e := range history {
		if e.Kind == session.Done {
			paths = append(paths, e.Changed...)
		}
	}
	if digest := history.Summary().Digest; digest != nil {
		paths = append(paths, digest.Frame.Changed...)
	}
	if r.entry != 0 {
		for _, change := range r.changes() {
			paths = append(paths, change.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// clipped is text, or its start and the way to the rest in e.
func clipped(text string, tokens int, e session.Entry) string {
	if start := head(text, tokens); start != text {
		return start + " " + e.Pointer()
	}
	return text
}
