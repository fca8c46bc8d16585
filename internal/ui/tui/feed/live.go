package feed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/ui/markup"
)

const panelLines = 5

// Live shows the work that is going on, in at most so many rows.
func (f *Feed) Live(rows int) []string {
	var lines []string
	switch {
	case f.speaking:
		if lines = f.reply.Tail(); f.spoke {
			lines = Indent("  ", lines)
		} else if len(lines) > 0 {
			lines = append([]string{""}, hang(f.replyMark(), lines)...)
		}
	case f.thought.Len() > 0:
		style := f.Dim.With(f.Italic)
		lines = append([]string{"", f.Dim.Render("∴ Thinking")}, f.barred(tail(f.words(style, lastLines(f.thought.String(), panelLines), barWidth), panelLines))...)
	}
	if work := f.work(); len(work) > 0 {
		lines = slices.Concat(lines, []string{""}, work)
	}
	return tail(lines, rows)
}

func (f *Feed) work() (lines []string) {
	mark := f.Accent.Render("○")
	if m := f.milestone; m != nil {
		done := min(max(m.Number-1, 0)*10/max(m.Of, 1), 10)
		bar := f.Accent.Render(strings.Repeat("━", done)) + f.Border.Render(strings.Repeat("─", 10-done))
		lines = append(lines, f.heading(mark, fmt.Sprintf("Milestone %d/%d", m.Number, m.Of), m.Title, bar))
	}
	for _, call := range f.calls {
		if !f.delegated[call.ID] {
			lines = append(lines, f.heading(mark, call.Name, subject(call), ""))
		}
	}
	if t := f.testing; t != nil {
		lines = append(lines, f.heading(mark, testName(t.Check), t.Command, ""))
	}
	for _, s := range f.subagents {
		progress := fmt.Sprintf("turn %d/%d · %s", s.Turns, s.MaxTurns, spent(s))
		if s.State == event.SubagentQueued {
			progress = "queued"
		} else if s.Activity != "" {
			progress += " · " + markup.Plain(s.Activity)
		}
		lines = append(lines, f.heading(mark, s.Kind+" "+s.ID, textfile.FirstLine(s.Task), ""), f.Dim.Render(Fit("  └ "+progress, f.width)))
	}
	if run := f.shell; run != nil {
		lines = append(lines, f.heading(mark, "$", run.command, ""))
		lines = append(lines, f.barred(tail(f.words(f.Dim, lastLines(run.output.String(), panelLines), barWidth), panelLines))...)
	}
	return lines
}

// Activity names what is going on, in a word or two.
func (f *Feed) Activity() string {
	switch {
	case f.activity != "":
		return f.activity
	case f.speaking:
		return "Answering"
	case f.testing != nil:
		return "Testing"
	}
	return "Working"
}
