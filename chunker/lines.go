package chunker

import (
	"bytes"
	"strings"
)

// lines gives access to a text by 1-based line number.
type lines struct {
	src    []byte
	starts []int // starts[n-1] is the offset of line n; the last entry is len(src)
}

func newLines(src []byte) *lines {
	starts := make([]int, 0, bytes.Count(src, []byte{'\n'})+2)
	for at := 0; at < len(src); {
		starts = append(starts, at)
		i := bytes.IndexByte(src[at:], '\n')
		if i < 0 {
			break
		}
		at += i + 1
	}
	return &lines{src, append(starts, len(src))}
}

func (l *lines) count() int { return len(l.starts) - 1 }

func (l *lines) line(n int) []byte { return l.src[l.starts[n-1]:l.starts[n]] }

func (l *lines) trimmed(n int) []byte { return bytes.TrimSpace(l.line(n)) }

func (l *lines) blank(n int) bool { return len(l.trimmed(n)) == 0 }

// size counts the bytes of lines first to last.
func (l *lines) size(first, last int) int { return l.starts[last] - l.starts[first-1] }

// indent is the width of a line's leading white space, a tab counting four.
func (l *lines) indent(n int) int {
	width := 0
	for _, b := range l.line(n) {
		switch b {
		case ' ':
			width++
		case '\t':
			width += 4
		default:
			return width
		}
	}
	return width
}

// trim narrows a range of lines to its non-blank ends; first > last if it has none.
func (l *lines) trim(first, last int) (int, int) {
	for first <= last && l.blank(first) {
		first++
	}
	for first <= last && l.blank(last) {
		last--
	}
	return first, last
}

func hasAnyPrefix(line []byte, prefixes ...string) bool {
	for _, p := range prefixes {
		if len(line) >= len(p) && string(line[:len(p)]) == p {
			return true
		}
	}
	return false
}

// IsComment reports whether a line is only a comment, in the style of any common language.
func IsComment(line string) bool {
	line = strings.TrimSpace(line)
	return isComment([]byte(line[:min(len(line), len("#endregion"))]))
}

func isComment(trimmed []byte) bool {
	if hasAnyPrefix(trimmed, "#include", "#define", "#if", "#el", "#endif", "#pragma", "#undef", "#region", "#endregion", "#!") {
		return false
	}
	return hasAnyPrefix(trimmed, "//", "#", "--", "/*", "* ", ";", "% ", "%%") || string(trimmed) == "*"
}

// closesBlock reports a line that only ends what an earlier one began.
func closesBlock(trimmed []byte) bool {
	switch string(trimmed) {
	case "end", "end)", "end,", "fi", "done", "esac":
		return true
	}
	return hasAnyPrefix(trimmed, "}", ")", "]")
}
