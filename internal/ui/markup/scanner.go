package markup

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// How much of a block is held before a part of it is given out. Bulk is code and tables.
const (
	proseBytes, proseLines = 1 << 10, 8
	bulkBytes, bulkLines   = 4 << 10, 16
)

// goesOn begins a line that continues a block, so that the parser finds no marks at its start. Clean text lacks it.
const goesOn = "\x01"

// scanner turns a text that comes in pieces into blocks. What it gives depends on the text alone.
//
// goldmark parses whole texts, so a reply would cost the square of its length. The scanner
// therefore shows it only the lines that have not been given out, of which there are few.
type scanner struct {
	rest    string // a line that has not ended
	midLine bool   // rest is not the start of its line

	before  nesting  // of the block before lines
	lines   []string // from the end of that block
	open    block    // what lines hold so far
	resumed block    // the last part given out, if open goes on with it
	done    []block
}

func (s *scanner) write(piece string) []block {
	for s.rest += piece; ; {
		limit := proseBytes
		if s.open.kind >= fenced || strings.HasPrefix(s.rest, "|") {
			limit = bulkBytes
		}
		switch end := strings.IndexByte(s.rest[:min(len(s.rest), limit+1)], '\n'); {
		case end >= 0:
			s.take(strings.TrimSuffix(s.rest[:end], "\r"))
			s.rest, s.midLine = s.rest[end+1:], false
		case len(s.rest) > limit:
			end = cutPoint(s.rest[:limit+1])
			s.take(s.rest[:end])
			s.rest, s.midLine = s.rest[end:], true
		default:
			done := s.done
			s.done = nil
			return done
		}
	}
}

// finish gives what is left, as if the text ended here. The scanner stays as it was.
func (s scanner) finish() []block {
	if s.rest != "" {
		s.take(strings.TrimSuffix(s.rest, "\r"))
	}
	if s.open.kind == none {
		return s.done
	}
	s.open.more = false
	return append(s.done, s.open)
}

// take adds a line, or a stretch of one that was too long to wait for.
func (s *scanner) take(line string) {
	line = clean(line)
	if s.midLine && s.open.kind == indented {
		line = s.open.margin + spaces(tabWidth) + goesOn + line
	} else if s.midLine {
		line = s.open.margin + goesOn + line
	}
	s.lines = append(slices.Clip(s.lines), line)
	previous := s.open
	for s.parse(); s.open.kind != none && s.isFinished(); s.parse() {
		s.open.more = false
		s.done = append(s.done, s.open)
		s.before, s.lines, s.resumed, previous = s.open.nesting, s.lines[s.open.end:], block{}, block{}
	}
	if s.open.kind == none {
		s.lines = s.lines[max(len(s.lines)-1, 0):] // one blank line means as much as many
	} else if previous.kind == s.open.kind && s.open.end == len(s.lines) && (s.midLine || previous.isFull()) {
		s.givePart()
	}
}

func (s *scanner) parse() {
	s.open = firstBlock(s.before, s.lines)
	if s.resumed.kind != none && s.open.kind == s.resumed.kind {
		s.open.nesting, s.open.continued = s.resumed.nesting, true
	}
}

// isFinished reports whether no further line can belong to the open block. Indented code may go on after blank lines.
func (s *scanner) isFinished() bool {
	after := s.lines[s.open.end:]
	if s.open.kind == indented && len(after) < bulkLines {
		return strings.Trim(strings.Join(after, ""), "> \t") != ""
	}
	return len(after) > 0 || !s.open.more
}

func (b block) isFull() bool {
	text := strings.Join(b.lines, " ") + " "
	if b.kind != paragraph {
		return len(text) >= bulkBytes || len(b.lines) >= bulkLines
	}
	// Emphasis may span lines, and gets as much again to end.
	return len(text) >= 2*proseBytes || len(b.lines) >= 2*proseLines ||
		(len(text) >= proseBytes || len(b.lines) >= proseLines) && lastCalm(text) == len(text)
}

// givePart gives out all but the last line of the open block, and keeps the lines that the parser needs to go on.
func (s *scanner) givePart() {
	part, last := s.open, len(s.open.lines)-1
	if last < 1 {
		return
	}
	part.lines, part.midLine = part.lines[:last], s.midLine
	s.done, s.resumed = append(s.done, part), part
	switch newest := s.lines[len(s.lines)-1:]; part.kind {
	case paragraph:
		trimmed := newest[0][len(strings.TrimRight(newest[0], " \t")):] // by the parser
		s.before, s.lines = part.nesting, []string{part.margin + goesOn + s.open.lines[last] + trimmed}
	case indented:
		s.before, s.lines = part.nesting, newest
	default: // the opening fence, or the table's head
		s.lines = slices.Concat(s.lines[:part.end-last-1], newest)
	}
	s.parse()
}

// cutPoint chooses where to cut text, before its last byte and past its first half.
func cutPoint(text string) int {
	last := len(text) - 1
	for _, at := range []int{lastCalm(text[:last]), strings.LastIndexByte(text[:last], ' ') + 1} {
		if at > last/2 {
			return at
		}
	}
	for at := last; at > last-utf8.UTFMax; at-- {
		if utf8.RuneStart(text[at]) {
			return at
		}
	}
	return last
}

// lastCalm finds the end of the last space or ideographic stop that seems to be outside code, emphasis and links.
func lastCalm(text string) (end int) {
	code, stars, brackets := false, false, 0
	for i, c := range text {
		switch repeated := i > 0 && text[i-1] == text[i]; {
		case c == '`' && !repeated:
			code = !code
		case code:
		case c == '*' && !repeated:
			stars = !stars
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(brackets-1, 0)
		case (c == ' ' || c == '。') && !stars && brackets == 0:
			end = i + utf8.RuneLen(c)
		}
	}
	return end
}
