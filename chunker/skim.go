package chunker

import (
	"bytes"
	"slices"
)

// skimmer writes what a grammar needs of a source to find its definitions, on their own lines. Bodies, values and
// comments define nothing. They are nine tenths of a parser's work, and hold most syntax that is newer than a grammar.
type skimmer struct {
	*layout
	text *lines
	// code is the source with comments blank, and each literal blank between literalOpen and literalClose.
	code     []byte
	brackets []pair
	tokens   []token // of the statements that are being read, outermost first

	out     []byte
	written int // the offset in code that out has reached
	// heads are the definitions that words and brackets show, for where the grammar misses them.
	heads []head
}

const literalOpen, literalClose = 1, 2

func newSkimmer(l *language, text *lines) *skimmer {
	code, end := bytes.Clone(text.src), 0
	for _, s := range dialectOf(l).spans(text.src) {
		if s.Start < end {
			continue
		}
		end = s.End
		blank(code[s.Start:end])
		if s.Kind == Literal && end-s.Start > 1 && code[s.Start] != '\n' && code[end-1] != '\n' {
			code[s.Start], code[end-1] = literalOpen, literalClose
		}
	}
	return &skimmer{text: text, code: code, out: make([]byte, 0, len(code)/8)}
}

// line returns a line of the code, which has the source's offsets.
func (s *skimmer) line(n int) []byte { return s.code[s.text.starts[n-1]:s.text.starts[n]] }

// advance writes the line ends that lie before an offset, and reports whether there were any.
func (s *skimmer) advance(to int) bool {
	if to <= s.written {
		return false
	}
	count := bytes.Count(s.code[s.written:to], []byte{'\n'})
	for range count {
		s.out = append(s.out, '\n')
	}
	s.written = to
	return count > 0
}

// put writes text in place of the code from start to end, which lies on one line.
func (s *skimmer) put(start, end int, text ...byte) {
	spaced := start > s.written
	if s.advance(start) {
		width := s.indentAt(start)
		spaced = width > 0
		for ; s.layout != nil && s.indents && width > 1; width-- {
			s.out = append(s.out, ' ')
		}
	}
	if spaced {
		s.out = append(s.out, ' ')
	}
	s.out, s.written = append(s.out, text...), max(end, s.written)
}

// indentAt measures the white space that the line of an offset begins with. It does not look far.
func (s *skimmer) indentAt(at int) int {
	const near = 400
	line := s.code[max(at-near, 0):at]
	line = line[bytes.LastIndexByte(line, '\n')+1:]
	return len(line) - len(bytes.TrimLeft(line, " \t"))
}

// pair is the offsets of a bracket and its partner.
type pair struct{ open, close int32 }

// closers has the partner of each opening bracket, and each closing bracket itself.
var closers = [256]byte{
	'(': ')', '[': ']', '{': '}', literalOpen: literalClose, ')': ')', ']': ']', '}': '}', literalClose: literalClose,
}

// pairBrackets goes by the brackets alone, and if they do not pair up, by indentation too.
func (s *skimmer) pairBrackets() {
	var open []int
	s.brackets = make([]pair, 0, len(s.code)/32)
	for at, c := range s.code {
		switch last := len(open) - 1; {
		case closers[c] == 0:
		case closers[c] != c:
			open, s.brackets = append(open, len(s.brackets)), append(s.brackets, pair{open: int32(at)})
		case last < 0 || closers[s.code[s.brackets[open[last]].open]] != c:
			s.pairByIndentation()
			return
		default:
			s.brackets[open[last]].close, open = int32(at), open[:last]
		}
	}
	if len(open) > 0 {
		s.pairByIndentation()
	}
}

// pairByIndentation is for a broken source. A bracket also ends before a line that is indented no deeper than its own.
func (s *skimmer) pairByIndentation() {
	type opened struct{ index, indent int }
	var open []opened
	s.brackets = s.brackets[:0]
	closer := func() byte { return closers[s.code[s.brackets[open[len(open)-1].index].open]] }
	last, indent := 0, 0
	pop := func(at int) {
		top := open[len(open)-1]
		s.brackets[top.index].close, indent, open = int32(at), top.indent, open[:len(open)-1]
	}
	for n := 1; n <= s.text.count(); n++ {
		line := bytes.TrimSpace(s.line(n))
		if len(line) == 0 {
			continue
		}
		width := s.text.indent(n)
		for len(open) > 0 && closer() != literalClose && width+count(line[0] == closer()) <= open[len(open)-1].indent {
			pop(last)
		}
		indent = width
		for i, c := range s.line(n) {
			last = s.text.starts[n-1] + i
			switch {
			case closers[c] == 0:
			case closers[c] != c:
				open, s.brackets = append(open, opened{len(s.brackets), indent}), append(s.brackets, pair{open: int32(last)})
			case len(open) > 0 && closer() == c:
				pop(last)
			default:
				s.code[last] = ' '
			}
		}
	}
	for len(open) > 0 {
		pop(last)
	}
}

// partner returns the offset at which the bracket at an offset is closed.
func (s *skimmer) partner(at int) int {
	i, _ := slices.BinarySearchFunc(s.brackets, int32(at), func(p pair, at int32) int { return int(p.open - at) })
	return int(s.brackets[i].close)
}
