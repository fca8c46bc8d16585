package chunker

import (
	"bytes"
	"slices"
	"strings"
)

// token is a word, a sign, or a pair of brackets with all that they hold.
type token struct {
	kind       byte // one of those below, or else the sign or the opening bracket
	hidden     bool
	angled     bool // it lies in a list of type arguments
	start, end int
}

const (
	wordToken       = 'w'
	annotationToken = '@' // with its name
	arrowToken      = 'a' // =>
	memberToken     = '.' // also :: and \
	operatorToken   = 'o' // of several signs
)

func (t token) isGroup() bool { return closers[t.kind] != 0 }

// statement is the tokens of a declaration or a statement.
type statement []token

// at returns a token of no kind for an index that is out of range.
func (st statement) at(i int) token {
	if i < 0 || i >= len(st) {
		return token{}
	}
	return st[i]
}

// index finds the first token of one of the kinds, outside type arguments, or else the statement's end.
func (st statement) index(kinds ...byte) int {
	for i, t := range st {
		if !t.angled && slices.Contains(kinds, t.kind) {
			return i
		}
	}
	return len(st)
}

// areWords reports that there are only words and literals.
func (st statement) areWords() bool {
	return !slices.ContainsFunc(st, func(t token) bool { return t.kind != wordToken && t.kind != literalOpen })
}

func (s *skimmer) word(t token) []byte { return s.code[t.start:t.end] }

// is reports whether t is one of some space-separated words.
func (s *skimmer) is(t token, words string) bool {
	return t.kind == wordToken && listed(words, s.word(t))
}

// statements visits those between two offsets.
func (s *skimmer) statements(at, end int, visit func(statement)) {
	for base := len(s.tokens); at < end; s.tokens = s.tokens[:base] {
		at = s.readStatement(at, end)
		if len(s.tokens) > base {
			visit(s.tokens[base:len(s.tokens):len(s.tokens)])
		}
	}
}

// readStatement adds a statement to s.tokens, and returns the offset after it.
func (s *skimmer) readStatement(at, end int) int {
	const maxTokens = 2048 // bounds the work on one
	base, angles, inValue := len(s.tokens), 0, false
	for {
		st, newLine := statement(s.tokens[base:]), false
		for ; at < end && s.code[at] <= ' ' && s.code[at] != literalOpen; at++ {
			newLine = newLine || s.code[at] == '\n'
		}
		if at >= end || len(st) == maxTokens || len(st) > 0 && s.endsBefore(st, at, newLine, inValue) {
			return at
		}
		previous, t := st.at(len(st)-1), s.readToken(at, end, st.at(len(st)-1))
		at = t.end
		if t.kind == '<' && (s.code[t.start-count(t.start > 0)] != ' ' || s.code[min(at, end-1)] != ' ') {
			angles++
		}
		if t.kind == ';' && s.isC {
			if list, ok := s.isOldParameter(st); ok {
				s.tokens = s.tokens[:base+list+1]
				continue
			}
		}
		t.angled = angles > 0
		s.tokens = append(s.tokens, t)
		switch {
		case t.kind == ';', t.kind == ',' && s.script && angles == 0 && !s.isTypeOrImport(st), t.kind == ':' && s.is(previous, s.labels):
			return at
		case t.kind == arrowToken && s.indents && !inValue && len(st) > 0 && (len(st) == 1 || st[1].kind == ':'): // a self type
			return at
		case t.kind == '>':
			angles = max(angles-1, 0)
		case t.kind == '=' || t.kind == arrowToken:
			inValue = inValue || angles == 0
		}
	}
}

// isTypeOrImport looks only at how a statement begins, as it is asked at each of its commas and braces.
func (s *skimmer) isTypeOrImport(st statement) bool {
	const near = 32
	st = st[:min(len(st), near)]
	_, kind := s.keywordOf(st[:st.index('{', '=')])
	return kind == Type || kind == record || kind == skipped
}

// endsBefore reports whether a statement that has no semicolon ends before the token at an offset.
func (s *skimmer) endsBefore(st statement, at int, newLine, inValue bool) bool {
	last := st[len(st)-1]
	mayEnd := last.kind == '{' || newLine && s.endsAtLine
	if !mayEnd || strings.IndexByte("{.,;?:=&|>", s.code[at]) >= 0 {
		return false
	}
	if last.kind == '{' && !inValue && !last.angled {
		// In C, names may follow the braces of a type.
		isNamed := s.isC && (s.is(st[0], "typedef") || !newLine && s.isTypeOrImport(st))
		return !isNamed && (newLine || !s.script)
	}
	isStep := (last.kind == '+' || last.kind == '-') && st.at(len(st)-2).kind == last.kind // i++
	isOpen := strings.IndexByte("=a.,+-&|<", last.kind) >= 0 && !isStep || s.script && strings.IndexByte("?:*/o", last.kind) >= 0
	if !newLine || isOpen {
		return false
	}
	next := s.code[at:wordEnd(s.code, at)]
	if listed("else catch finally extends with where", next) {
		return false
	}
	inBlock := s.indents && inValue
	return s.indentAt(at) <= s.indentAt(st[0].start) || !inBlock && (s.defines(at) || s.indents && last.kind == ':')
}

// defines reports whether there is a keyword among the words that follow an offset.
func (s *skimmer) defines(at int) bool {
	for range 6 {
		end := wordEnd(s.code, at+count(s.code[at] == '@'))
		if end+1 >= len(s.code) || s.code[end] != ' ' {
			break
		}
		if _, ok := s.keywords()[string(s.code[at:end])]; ok {
			return true
		}
		at = end + 1
	}
	return false
}

func (s *skimmer) readToken(at, end int, previous token) token {
	code := s.code[:end]
	c, t := code[at], token{kind: code[at], start: at, end: at + 1}
	next := code[min(at+1, end-1)]
	switch {
	case closers[c] != 0 && closers[c] != c:
		t.end = min(s.partner(at)+1, end)
	case IsWordByte(c) || c == '$' || c == '@':
		for t.end < end && (IsWordByte(code[t.end]) || code[t.end] == '$' || c == '@' && code[t.end] == '.') {
			t.end++
		}
		if c != '@' {
			t.kind = wordToken
		}
	case c == '`' && bytes.IndexAny(code[at+1:], "`\n") > 0:
		t.kind, t.end = wordToken, at+2+bytes.IndexAny(code[at+1:], "`\n")
	case isOperatorSign(c) && (c != '<' || !IsWordByte(next)) && s.is(previous, s.operators): // the name of an operator
		for t.kind = wordToken; t.end < end && isOperatorSign(code[t.end]); {
			t.end++
		}
	case at+1 == end:
	case c == '=' && next == '>':
		t.kind, t.end = arrowToken, at+2
	case c == ':' && next == ':':
		t.kind, t.end = memberToken, at+2
	case c == '\\':
		t.kind = memberToken
	case c == '=' && next == '(' && previous.end == at && bytes.HasSuffix(code[:at], []byte("_")): // Scala's setter
		t.kind = operatorToken
	case c == '-' && next == '>', c == '<' && (next == '<' || next == ':'), next == '=' && c != '>' && isOperatorSign(c):
		t.kind, t.end = operatorToken, at+2+count(at+2 < end && code[at+2] == '=')
	}
	return t
}

func isOperatorSign(b byte) bool { return strings.IndexByte("+-*/%^&|~!=<>?:", b) >= 0 }

// write puts out a token that is no pair of brackets. Only the plainest literals stay, as every grammar knows those.
func (s *skimmer) write(t token) {
	const maxLiteral = 4 * maxNameBytes
	text := s.text.src[t.start:t.end]
	switch {
	case t.hidden:
	case t.kind != literalOpen:
		s.put(t.start, t.end, s.word(t)...)
	case bytes.IndexByte(text, '\n') >= 0:
		s.put(t.start, t.start+1, '(')
		s.put(t.end-1, t.end, 'x', ')')
	case len(text) > maxLiteral || text[0] != '"' && text[0] != '\'' || !s.script && bytes.ContainsAny(text, `$\`):
		s.put(t.start, t.end, '"', '"')
	default:
		s.put(t.start, t.end, text...)
	}
}

// writeGroup puts out a pair of brackets, and between them what visit writes of each statement. visit may be nil.
func (s *skimmer) writeGroup(t token, visit func(statement)) {
	s.put(t.start, t.start+1, t.kind)
	if visit != nil {
		s.statements(t.start+1, t.end-1, visit)
	}
	s.put(t.end-1, t.end, closers[t.kind])
}

// writeStandIn puts out one word in place of some tokens, on the line where they end. Their separator stays.
func (s *skimmer) writeStandIn(value statement) {
	last := value[len(value)-1]
	if s.advance(last.end-1) && s.indents {
		s.out = append(s.out, bytes.Repeat([]byte{' '}, s.indentAt(value[0].start)+2)...)
	}
	s.out, s.written = append(s.out, " x"...), last.end
	if last.kind == ';' || last.kind == ',' {
		s.out = append(s.out, last.kind)
	}
}
