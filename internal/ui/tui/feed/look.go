package feed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/markup"
)

// margin is the room for a mark at the left of each block.
const margin = 2

type look struct {
	*markup.Theme
	width int
}

// card is a block that has a short form and a full one. The zero value shows nothing.
type card struct {
	kind spacing
	draw func(l look, full bool) []string
}

// Fit cuts a styled line to a width.
func Fit(line string, width int) string { return ansi.Truncate(line, max(width, 1), "…") }

// Indent puts lead before each line.
func Indent(lead string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = lead + line
		if line == "" {
			out[i] = strings.TrimRight(lead, " ")
		}
	}
	return out
}

// hang puts a mark in the margin of lines.
func hang(mark string, lines []string) []string {
	out := Indent("  ", lines)
	if len(out) > 0 {
		out[0] = mark + " " + lines[0]
	}
	return out
}

// Rule is a line across, with a title if there is one.
func (l look) Rule(title string) string {
	if title != "" {
		title = l.Border.Render("── ") + l.Dim.Render(Fit(markup.Plain(title), l.width-6)) + " "
	}
	return title + l.Border.Render(strings.Repeat("─", max(l.width-ansi.StringWidth(title), 0)))
}

// words wraps plain text to fit beside so many columns.
func (l look) words(style markup.Style, text string, beside int) []string {
	if text = strings.Trim(text, "\r\n"); text == "" {
		return nil
	}
	lines := l.Wrap(text, l.width-beside)
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return lines
}

// heading is a card's first line. The subject gives way to the note, which is styled already.
func (l look) heading(mark, name, subject, note string) string {
	line := mark + " " + l.Bold.Render(markup.Plain(name))
	if note != "" {
		note = "  " + note
	}
	if subject != "" {
		line += " " + Fit(markup.Plain(subject), max(l.width-ansi.StringWidth(line+note)-1, 12))
	}
	return Fit(line+note, l.width)
}

const barWidth = 4

func (l look) barred(lines []string) []string { return Indent("  "+l.Border.Render("│")+" ", lines) }

func (l look) more(lines int) string {
	return l.Dim.Render(Fit(fmt.Sprintf("… %s · ctrl+o", amount.Of(lines, "more line")), l.width-barWidth))
}

// shorten keeps so many of the first lines and of the last.
func (l look) shorten(lines []string, first, last int, full bool) []string {
	extra := len(lines) - first - last
	if full || extra < 2 {
		return lines
	}
	return slices.Concat(lines[:first], []string{l.more(extra)}, lines[first+extra:])
}

// flow joins styled parts with dots, on as many lines as they need.
func (l look) flow(parts []string) (lines []string) {
	for _, part := range parts {
		if last := len(lines) - 1; last >= 0 && ansi.StringWidth(lines[last]+part)+3 <= l.width-margin {
			lines[last] += l.Dim.Render(" · ") + part
		} else {
			lines = append(lines, Fit(part, l.width-margin))
		}
	}
	return lines
}

func (l look) counts(added, removed int) string {
	return l.Good.Render(fmt.Sprintf("+%d", added)) + " " + l.Bad.Render(fmt.Sprintf("-%d", removed))
}
