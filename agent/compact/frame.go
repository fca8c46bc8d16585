package compact

import (
	"slices"
	"strings"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/prompt"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
)

// framed is the entry that puts digest into effect. It adds what has to survive word for word.
// changed lists the files that the running task has changed.
func (s state) framed(digest session.Digest, changed []string) session.Entry {
	history := s.history
	covered, _ := history.Split(digest.Through)
	task, agreed := history.From(session.Task), history.Last(session.Agreed)
	frame := session.Frame{Request: fill("summary-request", nil), Changed: changedPaths(history, changed)}
	for _, e := range covered {
		own := len(task) > 0 && e.ID >= task[0].ID
		if e.ID == agreed.ID || own && (e.Kind == session.Task || e.Kind == session.Steer || e.Kind == session.Recalled || e.Question != "") {
			frame.Kept = append(frame.Kept, e.ID)
		}
	}
	if at := slices.IndexFunc(covered, func(e session.Entry) bool { return e.Kind == session.Task }); at >= 0 && covered[at].ID != task[0].ID && covered[at].Text != "" {
		// It gives way to a long task.
		room := max(min(s.share(8), s.window.Task()-task[0].Tokens()-agreed.Tokens()), budget.MinSaving)
		frame.Opening = fill("summary-opening", clipped(covered[at].Text, room, covered[at]))
	}

	notes := struct {
		Plan  string
		Notes []string
	}{Notes: digest.Notes}
	if at := slices.IndexFunc(task, session.Entry.Answers); agreed.ID == 0 && at >= 0 && task[at].ID <= digest.Through && len(task[at].Reply.Calls) > 0 {
		notes.Plan = clipped(strings.TrimSpace(task[at].Reply.Text), s.share(8), task[at])
	}
	frame.Notes = fill("summary-notes", notes)
	frame.Closing = fill("summary-closing", prompt.Paths(frame.Changed, s.share(16)))

	digest.Frame = &frame
	entry := session.Entry{Kind: session.Summary, Status: session.SummaryActive, Digest: &digest}
	if digest.Form == session.Fold {
		entry.Status = session.SummaryFolded
	}
	return s.measured(entry)
}

// clipped is text, or its start and the way to the rest in e.
func clipped(text string, tokens int, e session.Entry) string {
	if start := textsize.Start(text, tokens); start != text {
		return start + " " + e.Pointer()
	}
	return text
}

// changedPaths adds to paths all that the conversation has changed before.
func changedPaths(history session.History, paths []string) []string {
	for _, e := range history {
		if e.Kind == session.Done {
			paths = append(paths, e.Changed...)
		}
	}
	if digest := history.Summary().Digest; digest != nil {
		paths = append(paths, digest.Frame.Changed...)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}
