package markup

import (
	"cmp"
	"fmt"
	"strconv"
)

// Diff shows a unified diff with line numbers. It names each file, unless there is only one.
func (t *Theme) Diff(unified string, width int) []string { return t.diff(unified, width, false) }

// NamedDiff is [Theme.Diff], but names a lone file too.
func (t *Theme) NamedDiff(unified string, width int) []string { return t.diff(unified, width, true) }

func (t *Theme) diff(unified string, width int, named bool) []string {
	width = clampWidth(width)
	var lines []line
	files := readPatch(unified)
	for i, f := range files {
		if i > 0 {
			lines = append(lines, nil)
		}
		if named || len(files) > 1 {
			title := line{{f.path, t.Bold}}
			if f.added+f.removed > 0 {
				title = title.add(fmt.Sprintf("  +%d", f.added), t.Good).add(fmt.Sprintf(" -%d", f.removed), t.Bad)
			}
			lines = append(lines, wrap(untab(title), width)...)
		}
		last := 0
		for _, row := range f.rows {
			last = max(last, row.old, row.new)
		}
		for _, row := range f.rows {
			lines = append(lines, t.diffRow(row, len(strconv.Itoa(last)), width)...)
		}
	}
	return finish(lines, width)
}

func (t *Theme) diffRow(row diffRow, digits, width int) []line {
	accent, tint, word := t.Dim, Style{}, Style{}
	switch row.sign {
	case gapRow:
		return []line{{{spaces(digits-1) + "⋮", t.Dim}}}
	case noteRow:
		return wrap(untab(line{}.add(row.text, t.Dim)), width)
	case '+':
		accent, tint, word = t.Good, t.added, t.addedWord
	case '-':
		accent, tint, word = t.Bad, t.removed, t.removedWord
	}
	number := ""
	if n := cmp.Or(row.new, row.old); n > 0 {
		number = strconv.Itoa(n)
	}
	gutter := line{{fmt.Sprintf("%*s %c ", digits, number, row.sign), accent}}
	if gutter.width() > width/2 {
		gutter = line{{string(row.sign), accent}}
	}
	if tint.back == "" && row.sign != ' ' {
		tint = accent
	}
	lines := beside(gutter, t.codeLine(row.codeLine, tint, word), width)
	if tint.back != "" {
		for i, l := range lines {
			lines[i] = l.add(spaces(width-l.width()), Style{}).over(tint)
		}
	}
	return lines
}
