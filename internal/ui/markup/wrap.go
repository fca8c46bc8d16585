package markup

import (
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

// Wrap breaks plain text between words, and keeps its own line ends and indents.
func (t *Theme) Wrap(text string, width int) []string {
	width = clampWidth(width)
	var lines []line
	for _, one := range textfile.Lines(clean(text)) {
		lines = append(lines, wrap(untab(line{{text: one}}), width)...)
	}
	return finish(lines, width)
}

// wrap breaks l at spaces and around wide characters, and within a word only
// if it is longer than a line. It gives one line at least.
func wrap(l line, width int) []line { return breakLine(l, width, 0, true) }

// chop breaks a line of code, and loses no space. What goes on hangs under an indented start.
func chop(l line, width int) []line {
	hang := 0
	if len(l) > 0 && indentOf(l[0].text) > 0 {
		hang = min(indentOf(l[0].text)+2, width/3)
	}
	return breakLine(l, width, hang, false)
}

// place is a position in a line.
type place struct{ span, offset int }

// breakLine indents all lines but the first by hang.
func breakLine(l line, width, hang int, atWords bool) []line {
	lines := split(l, width, hang, atWords)
	for i := 1; i < len(lines) && hang > 0; i++ {
		lines[i] = append(line{{text: spaces(hang)}}, lines[i]...)
	}
	return lines
}

func split(l line, full, hang int, atWords bool) (lines []line) {
	width := full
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
				if previous == " " && used > width/2 {
					end, next, usedAtNext = here, here, used
				}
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
				start, end, used, width = next, next, used-usedAtNext, full-hang
			}
			if used+w > width && used > 0 {
				lines = append(lines, l.slice(start, here))
				start, end, used, width = here, here, 0, full-hang
			}
			used, previous, previousWidth = used+w, c, w
		}
	}
	if atWords && previous == " " && end != start {
		return append(lines, l.slice(start, end))
	}
	return append(lines, l.slice(start, place{len(l), 0}))
}

// mayBreakBetween keeps punctuation with the wide character that it belongs to.
func mayBreakBetween(before, after string) bool {
	return !strings.ContainsAny(after, "、。，．！？：；）」』】》ー.,!?:;)]") && !strings.ContainsAny(before, "（「『【《([")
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
