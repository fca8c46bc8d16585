package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/tui/feed"
	"github.com/lode/lode/internal/ui/tui/screen"
	"github.com/lode/lode/tools"
)

const listRows = 8

// view fills at most so many rows, if the title and answers fit in them. drafting says that the editor has text.
func (q *question) view(t *markup.Theme, width, rows int, drafting bool) (frame screen.Frame) {
	width -= 2 // for the bar at its left
	edge, titleStyle := t.Accent, t.Bold
	if q.Approval != nil {
		if edge = t.Warning; q.Approval.Unsandboxed {
			edge, titleStyle = t.Bad, t.Bad.With(t.Bold)
		}
	}
	title := t.Wrap(q.Title, width)
	if q.width != width {
		q.body, q.width = q.subject(t, width), width
		if len(title) > 3 { // the rest scrolls
			q.body = append(slices.Clone(title[3:]), q.body...)
		}
	}
	var lines []string
	for _, line := range title[:min(len(title), 3)] {
		lines = append(lines, titleStyle.Render(line))
	}

	var answers []string
	fielded := q.writing || q.Form == command.Choose
	if fielded {
		if q.Numbered {
			q.field.SetPlaceholder("A number, or an answer of your own")
		} else if q.Form == command.Choose {
			q.field.SetPlaceholder(strings.TrimSuffix("Type to filter · "+q.Other, " · "))
		}
		q.field.SetWidth(width)
		q.field.SetTheme(t)
		q.field.SetMaxHeight(3)
		answers = tinted(t, q.field.Field())
	}
	if !q.writing {
		answers = append(answers, q.list(t, width, rows-len(lines)-len(answers)-2)...)
	}
	answers = append(answers, t.Dim.Render(feed.Fit(q.hint(drafting), width)))

	if len(q.body) > 0 {
		lines = append(append(lines, q.window(t, rows-len(lines)-len(answers)-1)...), "")
	}
	if at := q.field.Cursor(); fielded && q.focused {
		frame.Cursor = &screen.Point{X: at.X + 2, Y: len(lines) + at.Y}
	}
	frame.Lines = feed.Indent(edge.Render("┃")+" ", append(lines, answers...))
	return frame
}

// subject is all that an approval would allow.
func (q *question) subject(t *markup.Theme, width int) []string {
	switch a := q.Approval; {
	case a == nil:
		return nil
	case a.Effect == tools.Executes:
		return t.Code(a.Subject, "sh", 0, width)
	case a.Diff == "":
		return t.Code(a.Subject, "", 0, width)
	case strings.Contains(q.Title, a.Subject):
		return t.Diff(a.Diff, width)
	default:
		return append(t.Code(a.Subject, "", 0, width), t.Diff(a.Diff, width)...)
	}
}

func (q *question) window(t *markup.Theme, rows int) []string {
	if len(q.body) <= max(rows, 1) {
		return q.body
	}
	q.page = max(rows-1, 1)
	q.scroll = max(min(q.scroll, len(q.body)-q.page), 0)
	place := fmt.Sprintf("lines %d-%d of %d · pgup/pgdn scroll · ctrl+o full screen", q.scroll+1, q.scroll+q.page, len(q.body))
	return append(slices.Clone(q.body[q.scroll:q.scroll+q.page]), t.Warning.Render(feed.Fit(place, q.width)))
}

// list spells out the chosen row below the others, if it was cut and there is room.
func (q *question) list(t *markup.Theme, width, room int) (lines []string) {
	var whole []string
	options, rows := q.options(), max(min(room, listRows), 1)
	if len(options) == 0 && len(q.Choices) > 0 {
		return []string{t.Dim.Render("  nothing matches")}
	}
	first := max(min(q.chosen-rows/2, len(options)-rows), 0)
	shown, column := options[first:min(first+rows, len(options))], labelColumn(options, width)
	for i, o := range shown {
		label, mark, style, current := markup.Plain(o.Label), "  ", markup.Style{}, ""
		if q.Form == command.Approve {
			label = fmt.Sprintf("%d. %s", first+i+1, label)
		} else if q.Numbered && !o.own {
			label = o.Value + ". " + label
		}
		if o.Current {
			current = t.Good.Render(currentMark)
		}
		cut := o.Detail != "" && ansi.StringWidth(label+current) > column
		if cut {
			label = feed.Fit(label, column-ansi.StringWidth(current))
		}
		if !q.focused {
			style = t.Dim
		} else if first+i == q.chosen {
			mark, style = "▸ ", t.Title
		}
		line := style.Render(mark+label) + current
		if o.Detail != "" {
			line += strings.Repeat(" ", max(column-ansi.StringWidth(label+current), 0)+2) + t.Dim.Render(markup.Plain(o.Detail))
		}
		if lines = append(lines, feed.Fit(line, width)); first+i == q.chosen && (cut || ansi.StringWidth(line) > width) {
			whole = t.Wrap(strings.TrimSuffix(o.Label+": "+o.Detail, ": "), width-2)
		}
	}
	for _, line := range whole[:max(min(len(whole), room-len(lines)), 0)] {
		lines = append(lines, "  "+t.Dim.With(t.Italic).Render(line))
	}
	return lines
}

const currentMark = " (current)"

// labelColumn is the width after which the details stand. They have a third of the row, if they need it.
func labelColumn(options []option, width int) int {
	labels, details := 0, 0
	for _, o := range options {
		if o.Current {
			o.Label += currentMark
		}
		if o.Detail != "" {
			labels, details = max(labels, ansi.StringWidth(markup.Plain(o.Label))), max(details, ansi.StringWidth(markup.Plain(o.Detail)))
		}
	}
	return min(labels, width-4-min(details, width/3))
}

func (q *question) hint(drafting bool) string {
	switch {
	case !q.focused && q.ready && drafting:
		return "tab to answer; your draft is kept"
	case !q.focused:
		return "…"
	case q.Form == command.Edit:
		return "enter opens your editor · esc cancel"
	case q.Form == command.Approve && q.writing:
		return "enter refuse · esc back"
	case q.Form == command.Approve:
		return "↑↓ and enter, or a number · esc stop"
	case q.Skippable:
		return "enter answer · esc let the model decide · ctrl+c stop"
	case q.writing:
		return "enter accept · esc cancel"
	case len(q.options()) > listRows:
		return fmt.Sprintf("↑↓ move · enter choose · esc cancel · %d of %d", q.chosen+1, len(q.options()))
	}
	return "↑↓ move · enter choose · esc cancel"
}
