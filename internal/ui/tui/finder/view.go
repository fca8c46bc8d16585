package finder

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/tui/screen"
)

// sideBySide is the width from which the preview stands beside the results, and not below.
const sideBySide = 110

func (f *finder) frame(columns, rows int) screen.Frame {
	f.field.SetWidth(columns)
	f.field.SetTheme(f.theme)
	lines := []string{f.field.Field(), f.rule(f.status(), columns)}
	footer := f.footer(columns)
	body := max(rows-len(lines)-len(footer), 1)
	switch {
	case len(f.answer.results) == 0:
		lines = append(lines, make([]string, body)...)
	case columns >= sideBySide:
		left := min(columns*2/5, 72)
		list, preview := f.list(left, body), f.previewLines(columns-left-3, body-1)
		preview = append([]string{f.theme.Bold.Render(f.title(columns - left - 3))}, preview...)
		for i := range body {
			lines = append(lines, pad(list[i], left)+f.theme.Border.Render(" │ ")+preview[i])
		}
	case body < 8:
		lines = append(lines, f.list(columns, body)...)
	default:
		height := max(body/3, 3)
		lines = append(lines, f.list(columns, height)...)
		lines = append(lines, f.rule(f.theme.Bold.Render(f.title(columns-4)), columns))
		lines = append(lines, f.previewLines(columns, body-height-1)...)
	}
	lines = append(lines, footer...)
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, columns, "")
	}
	return screen.Frame{Lines: lines[:min(len(lines), rows)], Cursor: &screen.Point{X: f.field.Cursor().X}, Full: true}
}

func (f *finder) rule(label string, columns int) string {
	if label == "" {
		return f.theme.Border.Render(strings.Repeat("─", columns))
	}
	return f.theme.Border.Render("─ ") + label + f.theme.Border.Render(" "+strings.Repeat("─", max(columns-ansi.StringWidth(label)-3, 0)))
}

func (f *finder) status() string {
	switch doing := f.searches.doing.Load(); {
	case doing != nil && *doing != "":
		return f.theme.Accent.Render(markup.Plain(*doing))
	case f.answer.query == "" || f.answer.err != nil:
		return ""
	case len(f.answer.results) == 0:
		return f.theme.Warning.Render("nothing found")
	case f.answer.results[0].Weak:
		return f.theme.Warning.Render(fmt.Sprintf("%d of %d · weak match", f.chosen+1, len(f.answer.results)))
	}
	return f.theme.Dim.Render(fmt.Sprintf("%d of %d · %d ms", f.chosen+1, len(f.answer.results), f.answer.took.Milliseconds()))
}

func (f *finder) footer(columns int) []string {
	text, style := "↑↓ choose · Enter edit · PgUp PgDn scroll · Esc leave", f.theme.Dim
	if f.answer.err != nil {
		text, style = f.answer.err.Error(), f.theme.Bad
	} else if f.notice != "" {
		text, style = f.notice, f.theme.Warning
	}
	lines := f.theme.Wrap(text, columns)
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return lines[:min(len(lines), 4)]
}

// list has a row for each result in view, and empty rows up to height.
func (f *finder) list(width, height int) []string {
	results := f.answer.results
	f.top = max(0, min(max(f.top, f.chosen-height+1), f.chosen, len(results)-height))
	rows := make([]string, height)
	for i, r := range results[f.top:min(f.top+height, len(results))] {
		symbol, line := markup.Plain(r.Symbol), fmt.Sprintf(":%d", f.line(r))
		room := width - 2 - len(line)
		path := shortPath(markup.Plain(r.Path), room-ansi.StringWidth(symbol)-2, room*2/3)
		symbol = markup.KeepEnd(symbol, room-ansi.StringWidth(path)-2)
		name := strings.LastIndexByte(path, '/') + 1
		row := f.theme.Dim.Render(path[:name]) + path[name:] + f.theme.Dim.Render(line) + "  " + f.theme.Accent.Render(symbol)
		if rows[i] = "  " + row; f.top+i == f.chosen {
			rows[i] = f.theme.Selected.Render(pad("▸ "+ansi.Strip(row), width))
		}
	}
	return rows
}

// shortPath drops folders to fit width, as the preview's title has them. The file's name may take up to most.
func shortPath(path string, width, most int) string {
	for rest := path; ansi.StringWidth(path) > width; path = "…/" + rest {
		if !strings.Contains(rest, "/") {
			return markup.KeepEnd(rest, max(width, most))
		}
		_, rest, _ = strings.Cut(rest, "/")
	}
	return path
}

func (f *finder) title(width int) string {
	r := f.answer.results[f.chosen]
	return markup.KeepEnd(fmt.Sprintf("%s:%d-%d", markup.Plain(r.Path), r.StartLine, r.EndLine), width)
}

func pad(text string, width int) string {
	text = ansi.Truncate(text, width, "")
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}

// preview is the chosen result, coloured for one width.
type preview struct {
	rows      []string
	width     int
	top, page int
}

// maxLineBytes keeps one minified line from filling the preview.
const maxLineBytes = 600

// previewLines gives height rows. At first they show the result's top, or else its best line.
func (f *finder) previewLines(width, height int) []string {
	p := &f.preview
	if p.width != width {
		r := f.answer.results[f.chosen]
		lines := strings.Split(strings.TrimSuffix(r.Text, "\n"), "\n")
		for i, line := range lines {
			lines[i] = textsize.Clip(line, maxLineBytes)
		}
		*p = preview{rows: f.theme.Code(strings.Join(lines, "\n"), r.Path, r.StartLine, width), width: width}
		if best := len(f.theme.Code(strings.Join(lines[:f.line(r)-r.StartLine], "\n"), "", r.StartLine, width)); best > height*2/3 {
			p.top = best - height/3
		}
	}
	p.page, p.top = max(height-2, 1), max(0, min(p.top, len(p.rows)-height))
	rows := make([]string, height)
	for i, row := range p.rows[p.top:min(p.top+height, len(p.rows))] {
		rows[i] = f.mark(row)
	}
	return rows
}

// mark sets off the matches in a coloured row. Underlines show them without colour too.
func (f *finder) mark(row string) string {
	text := ansi.Strip(row)
	var b strings.Builder
	column := 0
	for _, span := range f.matcher.Spans(text) {
		b.WriteString(ansi.Cut(row, column, ansi.StringWidth(text[:span[0]])) + ansi.ResetStyle + underline)
		b.WriteString(f.theme.Warning.With(f.theme.Bold).Render(text[span[0]:span[1]]) + ansi.ResetStyle)
		column = ansi.StringWidth(text[:span[1]])
	}
	return b.String() + ansi.TruncateLeft(row, column, "")
}

const underline = "\x1b[4m"
