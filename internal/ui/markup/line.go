package markup

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/term"
)

const (
	tabWidth = 4
	maxWidth = 4096 // more than any terminal has; it bounds rules and padding
)

// span is clean text in one style.
type span struct {
	text  string
	style Style
}

// line is text that has no newline or tab.
type line []span

func (l line) width() (n int) {
	for _, s := range l {
		n += widthOf(s.text)
	}
	return n
}

func (l line) String() string {
	var b strings.Builder
	for i := 0; i < len(l); {
		style := l[i].style
		if style != (Style{}) {
			b.WriteString(style.sequence())
		}
		for ; i < len(l) && l[i].style == style; i++ {
			b.WriteString(l[i].text)
		}
		if style != (Style{}) {
			b.WriteString(reset)
		}
	}
	return b.String()
}

// over returns the line with base under its own styles.
func (l line) over(base Style) line {
	out := make(line, len(l))
	for i, s := range l {
		out[i] = span{s.text, base.With(s.style)}
	}
	return out
}

// add leaves out empty text, which would only cost escape sequences.
func (l line) add(text string, style Style) line {
	if text == "" {
		return l
	}
	return append(l, span{text, style})
}

// finish gives lines to a terminal. It is the last guard of the width: a
// terminal may join characters across two spans into a wider one.
func finish(lines []line, width int) []string {
	out := make([]string, len(lines))
	for i, l := range lines {
		out[i] = l.String()
		for room := width; room >= 0 && ansi.StringWidth(out[i]) > width; room-- { // Truncate takes some characters for narrower
			out[i] = ansi.Truncate(out[i], room, "")
		}
	}
	return out
}

// clampWidth brings a width within what can be drawn in.
func clampWidth(width int) int { return min(max(width, 1), maxWidth) }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

func widthOf(text string) (n int) {
	for _, width := range characters(text) {
		n += width
	}
	return n
}

// characters yields what a reader takes for one character, and its columns.
func characters(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for rest := text; rest != ""; {
			c, width := rest[:1], 1
			if rest[0] >= utf8.RuneSelf || len(rest) > 1 && rest[1] >= utf8.RuneSelf {
				c, width = ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
				if width == 0 && strings.ContainsRune(c, '\ufe0f') { // it widens whatever comes to stand before it
					width = 1
				}
			}
			if rest = rest[len(c):]; !yield(c, width) {
				return
			}
		}
	}
}

// clean makes text safe to show, with LF for its line ends.
func clean(text string) string {
	text = term.Clean(strings.ReplaceAll(text, "\r\n", "\n"))
	for _, r := range "\u061c\u200e\u200f\u2028\u2029" { // marks of direction, and line ends that only some obey
		if strings.ContainsRune(text, r) {
			text = strings.ReplaceAll(text, string(r), fmt.Sprintf(`\u%04x`, r))
		}
	}
	return text
}

// untab turns the tabs of spans into spaces, in place.
func untab(l line) line {
	column := 0
	for i, s := range l {
		var b strings.Builder
		for rest := s.text; ; {
			before, after, found := strings.Cut(rest, "\t")
			if column += widthOf(before); !found {
				if b.Len() > 0 {
					l[i].text = b.String() + before
				}
				break
			}
			gap := tabWidth - column%tabWidth
			b.WriteString(before + spaces(gap))
			column, rest = column+gap, after
		}
	}
	return l
}

func isBlank(text string) bool { return leading(text, " \t") == len(text) }

// leading counts the bytes at the start of text that are in set.
func leading(text, set string) int { return len(text) - len(strings.TrimLeft(text, set)) }

func indentOf(text string) (columns int) {
	for _, c := range text[:leading(text, " \t")] {
		if columns++; c == '\t' {
			columns += (tabWidth - columns%tabWidth) % tabWidth
		}
	}
	return columns
}
