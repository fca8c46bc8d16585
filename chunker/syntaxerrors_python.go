package chunker

import (
	"bytes"
	"slices"
	"strings"
)

// pythonErrors checks what no version of Python has changed: indentation, brackets, quotes and the colon of a block.
func pythonErrors(_ string, src []byte) []SyntaxError {
	s := pythonScanner{src: src}
	blocks := []pythonBlock{{}}
	var found []SyntaxError
	var last pythonLine
	fail := func(at int, message string) { found = append(found, SyntaxError{lineOf(src, at), message}) }
	for len(found) < 100 {
		line, more := s.line()
		if s.failure != "" {
			fail(s.failedAt, s.failure)
			break
		}
		top := blocks[len(blocks)-1]
		switch {
		case last.opens && (!more || line.indent <= top.indent):
			fail(line.start, "expected an indented block")
		case last.opens:
			blocks = append(blocks, pythonBlock{line.indent, top.inFunction || last.keyword == "def"})
		case line.indent > top.indent:
			fail(line.start, "unexpected indent")
			blocks = append(blocks, pythonBlock{line.indent, true})
		}
		if !more {
			break
		}
		for line.indent < blocks[len(blocks)-1].indent {
			blocks = blocks[:len(blocks)-1]
		}
		top = blocks[len(blocks)-1]
		switch {
		case line.indent != top.indent:
			fail(line.start, "the indentation matches no outer level")
			blocks = append(blocks, pythonBlock{line.indent, true})
		case line.keyword == "return" && !top.inFunction:
			fail(line.start, "return outside a function")
		case !line.hasColon && slices.Contains(pythonHeaders, line.keyword):
			fail(line.start, "expected ':'")
			line.opens = true
		}
		last = line
	}
	return found
}

var pythonHeaders = []string{"def", "class", "if", "elif", "else", "for", "while", "try", "except", "finally", "with"}

type pythonBlock struct {
	indent     int
	inFunction bool
}

// pythonLine is a logical line, which brackets and backslashes may spread over several.
type pythonLine struct {
	start, indent   int
	keyword         string // its first word, after any async
	hasColon, opens bool   // outside brackets; at its end
}

type pythonScanner struct {
	src      []byte
	at       int
	failure  string
	failedAt int
}

func (s *pythonScanner) fail(at int, message string) {
	if s.failure == "" {
		s.failure, s.failedAt = message, at
	}
	s.at = len(s.src)
}

// line reads the next line that has code, and reports false if there is none.
func (s *pythonScanner) line() (line pythonLine, ok bool) {
	for ; s.at < len(s.src); s.at++ {
		switch s.src[s.at] {
		case ' ':
			line.indent++
		case '\t':
			line.indent += 8 - line.indent%8
		case '\n', '\f':
			line.indent = 0
		case '#':
			s.skipComment()
		default:
			line.start = s.at
			rest := bytes.TrimPrefix(s.src[s.at:], []byte("async "))
			line.keyword = string(rest[:len(rest)-len(bytes.TrimLeftFunc(rest, isPythonWord))])
			line.hasColon, line.opens = s.code('\n', 0)
			return line, true
		}
	}
	return pythonLine{start: s.at}, false
}

func isPythonWord(r rune) bool {
	return r == '_' || r > 127 || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z'
}

// skipComment stops on the comment's last byte.
func (s *pythonScanner) skipComment() {
	for s.at+1 < len(s.src) && s.src[s.at+1] != '\n' {
		s.at++
	}
}

// code reads up to and including end, which is a closing bracket, a line feed, or the colon or brace that ends the
// expression of an f-string's field.
func (s *pythonScanner) code(end byte, depth int) (hasColon, endsInColon bool) {
	opened := s.at - 1
	for s.at < len(s.src) {
		c := s.src[s.at]
		s.at++
		switch {
		case c == end || end == ':' && c == '}':
			return hasColon, endsInColon
		case c == ' ' || c == '\t' || c == '\n' || c == '\f':
			continue
		case c == '#':
			s.at--
			s.skipComment()
			s.at++
			continue
		case c == '\\':
			s.at++
			continue
		case depth > 200:
			s.fail(s.at, "too many nested brackets")
		case c == '"' || c == '\'':
			s.quoted(depth)
		case strings.IndexByte("([{", c) >= 0:
			s.code(")]}"[strings.IndexByte("([{", c)], depth+1)
		case strings.IndexByte(")]}", c) >= 0:
			s.fail(s.at-1, "unmatched '"+string(c)+"'")
		}
		hasColon, endsInColon = hasColon || c == ':', c == ':'
	}
	if end != '\n' {
		s.fail(opened, "'"+string(s.src[opened])+"' is never closed")
	}
	return hasColon, endsInColon
}

// quoted reads a string whose first quote has just been read.
func (s *pythonScanner) quoted(depth int) {
	start := s.at - 1
	quote := s.src[start:s.at]
	if triple := bytes.Repeat(quote, 3); bytes.HasPrefix(s.src[start:], triple) {
		quote, s.at = triple, start+3
	}
	prefix := strings.ToLower(string(s.src[len(bytes.TrimRightFunc(s.src[:start], isPythonWord)):start]))
	hasFields := slices.Contains([]string{"f", "fr", "rf", "t", "tr", "rt"}, prefix)
	for s.at < len(s.src) && (len(quote) == 3 || s.src[s.at] != '\n') {
		rest := s.src[s.at:]
		s.at++
		switch {
		case bytes.HasPrefix(rest, quote):
			s.at += len(quote) - 1
			return
		case rest[0] == '\\' && (!hasFields || !bytes.HasPrefix(rest, []byte(`\{`))):
			s.at++
		case hasFields && bytes.HasPrefix(rest, []byte("{{")):
			s.at++
		case hasFields && rest[0] == '{': // since 3.12, a field may hold the string's own quotes
			s.code(':', depth+1)
		}
	}
	s.fail(start, "the string is never closed")
}
