package finder

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/text/textsize"
)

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
