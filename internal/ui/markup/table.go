package markup

import (
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

const (
	columnGap = 2
	// A table is not squeezed past the longest word of a column, or this much of it.
	narrowestColumn = 14
)

type alignment uint8

const (
	left alignment = iota
	centre
	right
)

// cell is the lines of one cell, before they are wrapped.
type cell []line

// Table lays out plain text under the names of columns, which may be nil.
// Cells wrap, and where even that cannot fit, each row is listed by itself.
// A column of figures is aligned to the right.
func (t *Theme) Table(columns []string, rows [][]string, width int) []string {
	width = clampWidth(width)
	cells := func(row []string) (out []cell) {
		for _, text := range row {
			var c cell
			for _, one := range textfile.Lines(clean(text)) {
				c = append(c, untab(line{{text: one}}))
			}
			out = append(out, c)
		}
		return out
	}
	var body [][]cell
	count := len(columns)
	for _, row := range rows {
		body, count = append(body, cells(row)), max(count, len(row))
	}
	aligns := make([]alignment, count)
	for i := range aligns {
		if i > 0 && !slices.ContainsFunc(rows, func(row []string) bool { return i < len(row) && !isFigure(row[i]) }) {
			aligns[i] = right
		}
	}
	g := t.newGrid(cells(columns), aligns)
	g.fit(body, width)
	return finish(append(g.heading(len(body)), g.rows(body)...), width)
}

func isFigure(text string) bool {
	return strings.Trim(strings.TrimRight(text, "%kMs"), "0123456789.,$+-") == "" && (text == "" || strings.ContainsAny(text, "0123456789-"))
}

// grid is the layout of a table.
type grid struct {
	theme         *Theme
	head          []cell
	aligns        []alignment
	width         int
	least, wanted []int // the widths of each column's longest word and longest line
	widths        []int // nil if the columns cannot stand side by side
	ruled         bool  // rows take several lines, and so need telling apart
	begun         bool
}

func (t *Theme) newGrid(head []cell, aligns []alignment) grid {
	return grid{theme: t, head: head, aligns: aligns, least: make([]int, len(aligns)), wanted: make([]int, len(aligns))}
}

// fit shares width among the columns, for these rows and all before them. A copy of g stays as it was.
func (g *grid) fit(rows [][]cell, width int) {
	least, wanted := slices.Clone(g.least), slices.Clone(g.wanted)
	for _, row := range append([][]cell{g.head}, rows...) {
		for i, c := range row {
			for _, l := range c {
				wanted[i] = max(wanted[i], l.width())
				least[i] = max(least[i], min(longestWord(l), narrowestColumn))
			}
		}
	}
	g.least, g.wanted, g.width, g.widths = least, wanted, width, nil
	widths := slices.Clone(least)
	spare := width + columnGap
	for i := range widths {
		widths[i] = max(widths[i], 1)
		spare -= widths[i] + columnGap
	}
	if spare < 0 {
		g.ruled = true
		return
	}
	for ; spare > 0; spare-- { // the narrowest of the columns that want more gets it
		next := -1
		for i := range widths {
			if widths[i] < wanted[i] && (next < 0 || widths[i] < widths[next]) {
				next = i
			}
		}
		if next < 0 {
			break
		}
		widths[next]++
	}
	for i := range widths {
		g.ruled = g.ruled || widths[i] < wanted[i] && len(g.head) > 0
	}
	g.widths = widths
}

func longestWord(l line) (longest int) {
	n := 0
	for _, s := range l {
		for c, width := range characters(s.text) {
			if c == " " || width > 1 {
				n = 0
			}
			n += width
			longest = max(longest, n)
		}
	}
	return longest
}

func (g *grid) heading(rows int) []line {
	if g.widths == nil && rows == 0 {
		return slices.Concat(g.head...).wrapped(g.width)
	}
	if g.widths == nil || len(g.head) == 0 {
		return nil
	}
	g.begun = false
	return append(g.row(g.head, g.theme.Bold), g.rule("━"))
}

func (g *grid) rows(rows [][]cell) (lines []line) {
	for _, row := range rows {
		if g.begun && g.ruled {
			lines = append(lines, g.rule("─"))
		}
		if g.begun = true; g.widths == nil {
			lines = append(lines, g.record(row)...)
		} else {
			lines = append(lines, g.row(row, Style{})...)
		}
	}
	return lines
}

func (g *grid) rule(stroke string) line {
	if g.widths == nil {
		return line{{strings.Repeat(stroke, g.width), g.theme.Border}}
	}
	var parts []string
	for _, width := range g.widths {
		parts = append(parts, strings.Repeat(stroke, width))
	}
	return line{{strings.Join(parts, spaces(columnGap)), g.theme.Border}}
}

func (g *grid) row(row []cell, style Style) []line {
	lines, used := []line{nil}, []int{0}
	column := 0
	for i, c := range row {
		for y, l := range c.wrapped(g.widths[i]) {
			if y == len(lines) {
				lines, used = append(lines, nil), append(used, 0)
			}
			if width := l.width(); width > 0 {
				at := column + max(g.widths[i]-width, 0)*int(g.aligns[i])/int(right)
				lines[y], used[y] = append(lines[y].add(spaces(at-used[y]), Style{}), l.over(style)...), at+width
			}
		}
		column += g.widths[i] + columnGap
	}
	return lines
}

// record lists a row's cells, each after the name of its column.
func (g *grid) record(row []cell) (lines []line) {
	for i, c := range row {
		if c = slices.Clone(c); i < len(g.head) && len(g.head[i]) > 0 && len(g.head[i][0]) > 0 && len(c) > 0 {
			c[0] = append(g.head[i][0].over(g.theme.Bold).add(": ", Style{}), c[0]...)
		}
		for _, l := range c {
			lines = append(lines, breakLine(l, g.width, min(2, g.width/3), true)...)
		}
	}
	return lines
}

func (c cell) wrapped(width int) (lines []line) {
	for _, l := range c {
		lines = append(lines, wrap(l, width)...)
	}
	return lines
}
