package markup

import "strings"

// Wrap breaks plain text between words, and keeps its own line ends and indents.
func (t *Theme) Wrap(text string, width int) []string {
	width = usable(width)
	var lines []line
	for _, one := range splitLines(clean(text)) {
		lines = append(lines, wrap(untab(line{{text: one}}), width)...)
	}
	return finish(lines, width)
}

// wrap breaks l at spaces and around wide characters, and within a word only
// if it is longer than a line. It gives one line at least.
func wrap(l line, width int) []line { return breakLine(l, width, true) }

// chop breaks l wherever a line is full, and loses no space.
func chop(l line, width int) []line { return breakLine(l, width, false) }

// place is a position in a line.
type place struct{ span, offset int }

func breakLine(l line, width int, atWords bool) (lines []line) {
	// The line that is being filled may end at end, and the next then begins at next.
	var start, end, next place
	used, usedAtNext, previous, previousWidth := 0, 0, " ", 0
	for i, s := range l {
		offset := 0
		for c, w := range characters(s.text) {
			here := place{i, offset}
			offset += len(c)
			switch {
			case !atWords:
			case c == " " && previous != " ":
				end = here
				fallthrough
			case c == " " && end != start:
				next, usedAtNext, used, previous = place{i, offset}, used+1, used+1, c
				continue
			case previous != " " && (w > 1 || previousWidth > 1) && mayBreakBetween(previous, c):
				end, next, usedAtNext = here, here, used
			}
			if used+w > width && end != start {
				lines = append(lines, l.slice(start, end))
				start, end, used = next, next, used-usedAtNext
			}
			if used+w > width && used > 0 {
				lines = append(lines, l.slice(start, here))
				start, end, used = here, here, 0
			}
			used, previous, previousWidth = used+w, c, w
		}
	}
	if previous == " " && end != start {
		return append(lines, l.slice(start, end))
	}
	return append(lines, l.slice(start, place{len(l), 0}))
}

// mayBreakBetween keeps punctuation with the wide character that it belongs to.
func mayBreakBetween(before, after string) bool {
	return !strings.Contains("、。，．！？：；）」』】》ー.,!?:;)]", after) && !strings.Contains("（「『【《([", before)
}

func (l line) slice(from, to place) (out line) {
	for i := from.span; i <= to.span && i < len(l); i++ {
		text := l[i].text
		if i == to.span {
			text = text[:to.offset]
		}
		if i == from.span {
			text = text[from.offset:]
		}
		out = out.add(text, l[i].style)
	}
	return out
}
