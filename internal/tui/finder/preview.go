package finder

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/textfile"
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
			if len(line) > maxLineBytes {
				lines[i] = textfile.Head(line, maxLineBytes) + "…"
			}
		}
		*p = preview{rows: f.theme.Code(strings.Join(lines, "\n"), r.Path, r.StartLine, width), width: width}
		if best := len(f.theme.Code(strings.Join(lines[:f.line(r)-r.StartLine], "\n"), "", r.StartLine, width)); best > height*2/3 {
			p.top = best - height/3
		}
	}
	p.page, p.top = max(height-2, 1), max(0, min(p.top, len(p.rows)-height))
	rows := make([]string, height)
	for i, row := range p.rows[p.top:min(p.top+height, len(p.rows))] {
		rows[i] = mark(row, f.matcher.Spans(ansi.Strip(row)))
	}
	return rows
}

// Matches are reversed, which shows over any colours and without them.
const markOn, markOff = "\x1b[7m", "\x1b[27m"

// mark marks spans of a styled row. They count its bytes without the styles.
func mark(row string, spans [][2]int) string {
	var b strings.Builder
	on := false
	for at := 0; row != ""; {
		if row[0] == ansi.ESC {
			end := strings.IndexByte(row, 'm') + 1
			b.WriteString(row[:end])
			if row = row[max(end, 1):]; on {
				b.WriteString(markOn)
			}
			continue
		}
		if len(spans) > 0 && at == spans[0][0] {
			on = true
			b.WriteString(markOn)
		}
		b.WriteByte(row[0])
		if row, at = row[1:], at+1; on && at == spans[0][1] {
			on, spans = false, spans[1:]
			b.WriteString(markOff)
		}
	}
	return b.String()
}
