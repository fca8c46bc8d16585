package loop

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/tools"
)

// gather gives a model that has answered the reports that it has not waited for.
func (r *run) gather(ctx context.Context) error {
	members := r.team.unreported()
	if len(members) == 0 || !r.journal.History().Answered() {
		return nil
	}
	output := r.reports(members, r.budget.result(1)*min(len(members), maxAtOnce))
	return cmp.Or(r.journal.Append(session.Entry{Kind: session.Note, Text: output.Text}), ctx.Err())
}

// reports waits for members to end, and shares tokens among their reports.
func (r *run) reports(members []*member, tokens int) tools.Output {
	output, texts := tools.Output{Status: tools.OK}, []string{}
	for _, m := range members {
		<-m.ended // whatever ends the task ends it too
		texts = append(texts, m.tell(max(tokens/len(members), minShare)))
	}
	r.noteAltered()
	if r.team.ctx.Err() != nil {
		output.Status = tools.Interrupted
	}
	output.Text = strings.Join(texts, "\n\n")
	return output
}

// tell is the report of a subagent that has ended, in about so many tokens.
func (m *member) tell(tokens int) string {
	m.reported = true
	status := m.update(nil)
	return prompt("subagent-report", map[string]string{
		"ID": m.id, "Kind": status.Kind, "Reason": defuse.Tags(head(status.Reason, minShare/4)), "Edited": listPaths(m.edited, minShare/4),
		"Report": defuse.Tags(bounded(m.report, tokens-minShare/4)),
	})
}

// bounded keeps the start of a report, where the answer is.
func bounded(report string, tokens int) string {
	if start := head(report, tokens); start != report {
		return start + "\n[The rest did not fit.]"
	}
	return report
}

// findings stands in for the report of a subagent that gave none.
func findings(h session.History) string {
	var said, places []string
	for _, e := range h {
		if e.Kind == session.Reply && strings.TrimSpace(e.Reply.Text) != "" {
			said = append(said, strings.TrimSpace(e.Reply.Text))
		}
		for _, lines := range e.Shown {
			if place := lines.String(); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	if slices.Reverse(places); places != nil {
		said = append(said, "It saw, the latest first: "+someOf(places))
	}
	return strings.Join(said, "\n")
}
