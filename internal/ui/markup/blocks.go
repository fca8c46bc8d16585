package markup

import (
	"slices"
	"strings"
)

// Blocks are found here a line at a time, and goldmark reads what is inside
// them. Its own block parser needs the whole text, so a reply would cost the
// square of its length, and a later line could change one that is printed.

const maxNesting = 16 // deeper quotes and lists are text

type blockKind uint8

const (
	none blockKind = iota
	paragraph
	heading
	rule
	fenced
	indented
	table
)

// block is a leaf of a document, or a part of a long one.
type block struct {
	kind   blockKind
	within []*container // never changed, so that blocks and copies of a scanner can share it
	lines  []string
	size   int // of lines, in bytes

	spaced          bool // a blank line came before it
	continued, more bool // an earlier or a later part exists
	midLine         bool // the next part goes on in the same line

	level    int // of a heading
	language string
	head     string // of a table
	aligns   []alignment
}

// limits say how much of a block is held before a part of it is given out.
type limits struct {
	prose, proseLines int
	bulk, bulkLines   int // code and tables
}

// scanner turns lines into blocks. What it gives depends on the text alone,
// not on the pieces that the text came in.
type scanner struct {
	limits
	rest    string // a line that has not ended
	midLine bool   // rest is not the start of its line
	within  []*container
	open    block
	fence   fence
	blanks  int // just before this line
	done    []block
}

func (s *scanner) write(piece string) []block {
	for s.rest += piece; ; {
		limit := s.prose
		if s.open.kind >= fenced || strings.HasPrefix(s.rest, "|") {
			limit = s.bulk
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
	s.open.lines = slices.Clone(s.open.lines)
	if s.rest != "" {
		s.take(strings.TrimSuffix(s.rest, "\r"))
	}
	s.close()
	return s.done
}

func (s *scanner) take(text string) {
	if s.midLine {
		s.goOn(text)
		return
	}
	text, kept, short := continuing(s.within, text)
	if s.open.kind == fenced && kept == len(s.within) {
		if s.fence.isClosedBy(text) {
			s.close()
		} else {
			s.add(dedent(text, s.fence.indent))
		}
		return
	}
	text, within := opening(s.within, kept, text, s.open.kind == paragraph && kept == len(s.within))
	opened, same := len(within) > kept, len(within) == kept && kept == len(s.within)
	if opened {
		within[kept].indent = max(within[kept].indent-short, 1)
	}
	if isBlank(text) && !opened {
		if s.open.kind != indented || !same {
			s.close()
		}
		s.within = within
		s.blanks++
		return
	}
	if !s.extend(text, opened, same) {
		s.close()
		s.within = within
		s.begin(text)
	}
	s.blanks = 0
}

// goOn takes more of a line that was too long to wait for.
func (s *scanner) goOn(text string) {
	switch s.open.kind {
	case paragraph:
		s.open.midLine = true
		s.givePart()
	case fenced, indented:
	default:
		s.close()
		s.open = block{kind: paragraph, within: s.within}
	}
	s.add(text)
}

// extend adds a line to the open block, if it belongs there.
func (s *scanner) extend(text string, opened, same bool) bool {
	b, trimmed := &s.open, strings.TrimLeft(text, " \t")
	switch {
	case b.kind == indented && same && indentOf(text) >= tabWidth:
		for range s.blanks {
			s.add("")
		}
		s.add(dedent(text, tabWidth))
	case b.kind == paragraph && same && underline(trimmed) > 0 && !b.continued:
		b.kind, b.level = heading, underline(trimmed)
		s.close()
	case opened || startsBlock(text):
		return false
	case b.kind == paragraph && same && isTableStart(b.lines[len(b.lines)-1], trimmed):
		last := len(b.lines) - 1
		next := block{kind: table, within: b.within, spaced: b.spaced, head: b.lines[last], aligns: alignments(trimmed)}
		if b.lines = b.lines[:last]; last > 0 {
			s.close()
		}
		s.open = next
	case b.kind == paragraph, b.kind == table && same && strings.Contains(text, "|"):
		s.add(trimmed)
	default:
		return false
	}
	return true
}

func (s *scanner) begin(text string) {
	s.open = block{kind: paragraph, within: s.within, spaced: s.blanks > 0}
	f, language, isFence := openFence(text)
	switch level, title := atxHeading(text); {
	case indentOf(text) >= tabWidth && !isBlank(text):
		s.open.kind = indented
		s.add(dedent(text, tabWidth))
	case isFence:
		s.fence, s.open.kind, s.open.language = f, fenced, language
	case level > 0:
		s.open.kind, s.open.level, s.open.lines = heading, level, []string{title}
		s.close()
	case isRule(text):
		s.open.kind = rule
		s.close()
	default:
		s.add(strings.TrimLeft(text, " \t"))
	}
}

func (s *scanner) add(text string) {
	b := &s.open
	if b.kind != paragraph && (b.size >= s.bulk || len(b.lines) >= s.bulkLines) {
		s.givePart()
	} else if b.kind == paragraph && (b.size >= s.prose || len(b.lines) >= s.proseLines) {
		// Emphasis may span lines, and gets some time to end.
		if b.size/2 >= s.prose || len(b.lines)/2 >= s.proseLines || lastCalm(strings.Join(b.lines, " ")+" ") == b.size {
			s.givePart()
		}
	}
	b.lines, b.size = append(b.lines, text), b.size+len(text)+1
}

func (s *scanner) givePart() {
	part := s.open
	part.more = true
	s.done = append(s.done, part)
	s.open.lines, s.open.size, s.open.continued, s.open.midLine = nil, 0, true, false
}

func (s *scanner) close() {
	if s.open.kind != none {
		s.done = append(s.done, s.open)
	}
	s.open = block{}
}
