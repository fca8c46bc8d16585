package chunker

import (
	"bytes"
	"slices"
	"strings"
)

// skimPython writes each statement outside functions in its shortest form. A function's body becomes a 0.
func skimPython(s *skimmer) {
	const nowhere = 1 << 30
	loop := nowhere // the indentation of the block whose variables are not worth listing
	for first := 1; first <= s.text.count(); first++ {
		line := bytes.TrimSpace(s.line(first))
		if len(line) == 0 {
			continue
		}
		indent, last := s.text.indent(first), s.logicalEnd(first)
		if indent <= loop {
			loop = nowhere
		}
		line = bytes.TrimPrefix(line, []byte("async "))
		word := line[:wordEnd(line, 0)]
		rest := bytes.TrimLeft(line[len(word):], " \t")
		name, opens := rest[:wordEnd(rest, 0)], bytes.HasSuffix(bytes.TrimSpace(s.line(last)), []byte(":"))
		// The statement becomes before and after, on its first and its last line. Brackets carry it across those between.
		before, after := "(", "0)"
		switch {
		case len(name) > 0 && string(word) == "def":
			before, after, last = "def "+string(name)+"(", "):0", s.blockEnd(last, indent)
		case len(name) > 0 && listed("class type", word):
			before, after = "class "+string(name)+"(", "):0"[:3-count(opens)]
		case line[0] == '@':
			before, after = "@d(", ")"
		case opens:
			before, after = "if (", "0):"
			if listed("for while with", word) {
				loop = min(loop, indent)
			}
		case loop == nowhere && isPythonAssignment(word, rest):
			before = string(word) + "=("
		}
		if first == last && string(word) != "def" { // the grammar is much quicker without them
			before, after = before[:len(before)-1], strings.Replace(after, ")", "", 1)
		}
		s.advance(s.text.starts[first-1])
		s.out = append(append(s.out, bytes.Repeat([]byte{' '}, indent)...), before...)
		s.advance(s.text.starts[last-1])
		s.out, first = append(s.out, after...), last
	}
}

func isPythonAssignment(word, rest []byte) bool {
	return len(word) > 0 && word[0] > '9' && hasAnyPrefix(rest, "=", ":") && !hasAnyPrefix(rest, "==") &&
		!listed("else try except finally lambda", word)
}

// logicalEnd finds the last line of the statement at line n, which brackets and backslashes may spread over several.
// A definition ends it in any case, so that one unclosed bracket does not hide the rest of the file.
func (s *skimmer) logicalEnd(first int) int {
	for n, open := first, 0; ; n++ {
		line := s.line(n)
		for _, c := range line {
			open += int(bracketSteps[c])
		}
		if n == s.text.count() || open <= 0 && !bytes.HasSuffix(line, []byte("\\\n")) ||
			hasAnyPrefix(bytes.TrimLeft(s.line(n+1), " \t"), "def ", "class ", "async def ") {
			_, n = s.text.trim(first, n)
			return max(n, first)
		}
	}
}

var bracketSteps = [256]int8{'(': 1, '[': 1, '{': 1, literalOpen: 1, ')': -1, ']': -1, '}': -1, literalClose: -1}

// blockEnd finds the last line that is indented deeper than indent, from line last on. Comments count.
func (s *skimmer) blockEnd(last, indent int) int {
	for n, closed := last+1, false; n <= s.text.count(); n++ {
		isCode, isDeeper := len(bytes.TrimSpace(s.line(n))) > 0, s.text.indent(n) > indent
		switch {
		case isCode && !isDeeper:
			return last
		case isCode:
			n = s.logicalEnd(n)
			last, closed = n, false
		case s.text.blank(n):
		case isDeeper && !closed:
			last = n
		default:
			closed = true
		}
	}
	return last
}

// skimToEnd is for a language whose functions begin with one of some words, and close with an end that is indented
// alike. Their signatures end with a line that ends in opener, or else at the first line that leaves nothing open.
func skimToEnd(words, opener string) func(*skimmer) {
	return func(s *skimmer) {
		for n := 1; n <= s.text.count(); n++ {
			line := bytes.TrimPrefix(bytes.TrimSpace(s.line(n)), []byte("local "))
			first, end := n, n
			if listed(words, line[:wordEnd(line, 0)]) {
				n, end = s.bodyToEnd(n, opener)
			}
			s.out = append(s.out, s.text.src[s.text.starts[first-1]:s.text.starts[n]]...)
			for ; n < end-1; n++ {
				s.out = append(s.out, '\n')
			}
		}
	}
}

// bodyToEnd returns the last line of the signature at line first, and the line of its end. If in doubt, that is 0.
func (s *skimmer) bodyToEnd(first int, opener string) (signature, end int) {
	indent := s.text.indent(first)
	signature = s.logicalEnd(first)
	if last := bytes.TrimSpace(s.line(signature)); !bytes.HasSuffix(last, []byte(opener)) || bytes.HasSuffix(last, []byte(",")) {
		return signature, 0
	}
	for end = s.blockEnd(signature, indent) + 1; end <= s.text.count(); end++ {
		line := bytes.TrimSpace(s.line(end))
		switch {
		case len(line) == 0:
		case string(line) == "end" && s.text.indent(end) == indent:
			return signature, end
		case slices.Contains([]string{"rescue", "ensure", "else", "after", "catch"}, string(line[:wordEnd(line, 0)])):
			end = s.blockEnd(end, indent)
		default:
			return signature, 0
		}
	}
	return signature, 0
}
