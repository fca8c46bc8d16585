package feed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/view"
	"github.com/lode/lode/tools/undo"
)

func (l look) said(text, note string) []string {
	return hang(l.Title.Render("›"), append(l.words(l.Bold, text, margin), l.words(l.Dim, note, margin)...))
}

func message(m view.Message) card {
	text, note := m.Text, ""
	if m.Steering {
		note = "joins the task"
	} else if len(m.Images) > 0 {
		note = "with " + amount.Of(len(m.Images), "image")
	}
	return card{apart, func(l look, full bool) []string { return l.shorten(l.said(text, note), 12, 4, full) }}
}

func remarks(texts []string) card {
	if len(texts) == 0 {
		return card{}
	}
	return card{aside, func(l look, _ bool) (lines []string) {
		for _, text := range texts {
			lines = append(lines, hang(l.Dim.Render("·"), l.words(l.Dim, text, margin))...)
		}
		return lines
	}}
}

// Cost is empty if no price is known.
func Cost(usage llm.Usage) string {
	switch {
	case !usage.Unpriced:
		return amount.Dollars(usage.Cost)
	case usage.Cost > 0:
		return ">" + amount.Dollars(usage.Cost)
	}
	return ""
}

// Traffic gives the tokens in and out.
func Traffic(usage llm.Usage) string {
	text := "↑" + amount.Short(usage.Input) + " ↓" + amount.Short(usage.Output)
	if usage.Estimated {
		return "~" + text
	}
	return text
}

func (l look) closing(done view.Ending) []string {
	mark, style, status, reason := "✗", l.Bad, strings.ReplaceAll(string(done.Status), "_", " "), done.Reason
	switch done.Status {
	case event.Completed:
		mark, style, status = "✓", l.Good, "done"
	case event.Unverified:
		mark, style, status = "✓", l.Warning, "done, unverified"
	case plan.AwaitingAnswers:
		mark, style, status, reason = "○", l.Warning, "waiting for your answer", ""
	case event.Interrupted:
		mark, style, status, reason = "■", l.Warning, "stopped", ""
	}
	parts := []string{style.Render(markup.Plain(status))}
	if len(done.Changes) > 0 {
		changed, added, removed := amount.Of(len(done.Changes), "file"), 0, 0
		if len(done.Changes) == 1 {
			changed = markup.Plain(done.Changes[0].Path)
		} else if slices.ContainsFunc(done.Changes, func(c undo.Change) bool { return c.Category != "" }) {
			changed = amount.Of(len(done.Changes), "change")
		}
		for _, change := range done.Changes {
			added, removed = added+change.Added, removed+change.Removed
		}
		if added+removed > 0 {
			changed += " " + l.counts(added, removed)
		}
		parts = append(parts, changed)
	}
	if test := done.Test; test != nil && (test.Status != event.TestNotRun || len(done.Changes) > 0) {
		style, verdict, _ := l.verdict(*test)
		what := "tests "
		if test.Check {
			what = "check "
		}
		parts = append(parts, style.Render(what+markup.Plain(verdict)))
	}
	if done.Usage.Input > 0 {
		parts = append(parts, l.Dim.Render(Traffic(done.Usage)+" tokens"))
		if cost := Cost(done.Usage); cost != "" {
			parts = append(parts, l.Dim.Render(cost))
		}
	}
	return hang(style.Render(mark), append(l.flow(parts), l.words(style, reason, margin)...))
}

func (l look) stateMark(state plan.State) string {
	switch state {
	case plan.Done:
		return l.Good.Render("✓")
	case plan.Unverified:
		return l.Warning.Render("✓")
	case plan.Stopped:
		return l.Warning.Render("⊘")
	case plan.Running:
		return l.Accent.Render("▸")
	}
	return l.Dim.Render("○")
}

func (l look) milestoneLines(m view.Milestone) []string {
	state := l.Dim.Render(markup.Plain(string(m.State)))
	if m.State == plan.Running {
		state = ""
	}
	heading := l.heading(l.stateMark(m.State), fmt.Sprintf("Milestone %d/%d", m.Number, m.Of), m.Title, state)
	return append([]string{heading}, l.barred(l.words(l.Dim, m.Reason, barWidth))...)
}

func (l look) planLines(r view.Plan) []string {
	var rows []string
	row := func(state plan.State, title, note string) {
		lines := append(l.words(markup.Style{}, title, 2*margin), l.words(l.Dim, note, 2*margin)...)
		rows = append(rows, hang(l.stateMark(state), lines)...)
	}
	switch {
	case r.State == plan.Waiting:
		for _, q := range r.Open() {
			row(plan.Pending, q.Text, "")
		}
	case r.Begun:
		for _, m := range r.Milestones {
			row(m.State, m.Title, m.Reason)
		}
	default:
		for _, m := range r.Milestones {
			row(m.State, m.Title, view.Check(m))
		}
	}
	state := string(r.State)
	if r.Revision > 1 {
		state += fmt.Sprintf(" · revision %d", r.Revision)
	}
	heading := l.heading(l.Accent.Render("◆"), "Plan", r.Title(), l.Dim.Render(markup.Plain(state)))
	return append([]string{heading}, Indent("  ", rows)...)
}
