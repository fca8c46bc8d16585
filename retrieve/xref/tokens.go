package xref

import (
	"slices"
	"sort"
	"strings"

	"github.com/lode/lode/chunker"
)

// tokens is a file's code as words, strings and operators, with its brackets paired.
// Its methods take a token's number, which may be out of range.
type tokens struct {
	*dialect
	code string // without comments and the insides of strings
	list []token
	last map[string]int32 // of each word
}

type token struct {
	start, end, line int32
	up               int32 // the bracket that it is in, or -1
	link             int32 // a bracket's partner, or the previous token of the same word, or -1
}

// near bounds each look along a list or a header, so that no input takes quadratic time.
const near = 64

func tokenize(d *dialect, code string) tokens {
	t := tokens{d, code, make([]token, 0, len(code)/6), make(map[string]int32, len(code)/256)}
	line, up := int32(1), int32(-1)
	for at := 0; at < len(code); {
		c := code[at]
		if c <= ' ' {
			at++
			if c == '\n' {
				line++
			}
			continue
		}
		n, end := int32(len(t.list)), at+1
		next := token{start: int32(at), line: line, up: up, link: -1}
		switch {
		case c == '(' || c == '[' || c == '{':
			up = n
		case c == ')' || c == ']' || c == '}':
			if up >= 0 {
				t.list[up].link, next.link, next.up, up = n, up, t.list[up].up, t.list[up].up
			}
		case d.beginsWord(c):
			end = d.wordEnd(code, end)
			next.link, t.last[code[at:end]] = t.last[code[at:end]]-1, n+1
		case isQuote(c):
			if rest := strings.TrimLeft(code[end:], " \t\n"); rest != "" && rest[0] == c {
				end = len(code) - len(rest) + 1
				line += int32(strings.Count(code[at:end], "\n"))
			}
		default:
			end = at + operatorLength(code[at:])
		}
		next.end, at = int32(end), end
		t.list = append(t.list, next)
	}
	return t
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func (d *dialect) beginsWord(c byte) bool {
	return chunker.IsWordByte(c) || (c == '$' || c == '@' || c == '#') && strings.IndexByte(d.wordBytes, c) >= 0
}

func (d *dialect) wordEnd(code string, at int) int {
	for at < len(code) && (chunker.IsWordByte(code[at]) ||
		d.wordBytes != "" && strings.IndexByte(d.wordBytes, code[at]) >= 0 && !strings.HasPrefix(code[at:], "!=")) {
		at++
	}
	return at
}

func operatorLength(code string) int {
	if strings.HasPrefix(code, "...") || strings.HasPrefix(code, "?->") {
		return 3
	}
	switch code[:min(2, len(code))] {
	case "::", "->", "=>", ":=", "==", "!=", "<=", ">=", "&&", "||", "..", "?.", "&.", "<-":
		return 2
	}
	return 1
}

func (t *tokens) get(i int) token {
	if i < 0 || i >= len(t.list) {
		return token{up: -1, link: -1}
	}
	return t.list[i]
}

func (t *tokens) at(i int) string            { return t.code[t.get(i).start:t.get(i).end] }
func (t *tokens) is(i int, list string) bool { return has(list, t.at(i)) }
func (t *tokens) line(i int) int             { return int(t.get(i).line) }
func (t *tokens) up(i int) int               { return int(t.get(i).up) }
func (t *tokens) startsLine(i int) bool      { return t.line(i) != t.line(i-1) }
func (t *tokens) spaced(i int) bool          { return t.get(i).start > t.get(i-1).end }
func (t *tokens) isString(i int) bool        { return t.at(i) != "" && isQuote(t.at(i)[0]) }
func (t *tokens) opener(i int) bool          { s := t.at(i); return s == "(" || s == "[" || s == "{" }
func (t *tokens) closer(i int) bool          { s := t.at(i); return s == ")" || s == "]" || s == "}" }

func (t *tokens) isWord(i int) bool {
	s := t.at(i)
	return s != "" && t.beginsWord(s[0]) && (s[0] < '0' || s[0] > '9')
}

// isMember reports a token that an operator selects. An arrow with spaces around it leads to a function's result.
func (t *tokens) isMember(i int) bool {
	return t.is(i-1, t.access) && (t.family != "c" || t.at(i-1) != "->" || !t.spaced(i) || t.startsLine(i))
}

// isName reports a word that is no keyword.
func (t *tokens) isName(i int) bool {
	return t.isWord(i) && (t.isMember(i) || !t.is(i, commonKeywords) && !t.is(i, t.keywords) && !t.is(i, t.declare))
}

// says is like is, but a word counts only if it is a keyword of the language.
func (t *tokens) says(i int, list string) bool { return t.is(i, list) && !t.isName(i) }

// past is the token after i, or after its partner if it opens a bracket.
func (t *tokens) past(i int) int {
	if t.opener(i) {
		return t.partner(i) + 1
	}
	return i + 1
}

// partner pairs a bracket. One that is not closed runs to the end.
func (t *tokens) partner(i int) int {
	if t.get(i).link < 0 && t.opener(i) {
		return len(t.list)
	}
	return int(t.get(i).link)
}

// angle pairs the < or > at i if it holds type arguments, and otherwise returns i.
func (t *tokens) angle(i int) int {
	step := map[string]int{"<": 1, ">": -1}[t.at(i)]
	for j, depth := i, 0; step != 0 && max(j-i, i-j) < 4*near && t.at(j) != "" && !t.is(j, "; && || =="); j += step {
		switch {
		case t.at(j) == t.at(i):
			depth++
		case t.is(j, "< >"):
			depth--
		case t.opener(j) && step > 0, t.closer(j) && step < 0 && t.partner(j) >= 0:
			j = t.partner(j)
		case t.opener(j) || t.closer(j):
			return i
		}
		if depth == 0 {
			return j
		}
	}
	return i
}

// pastAngles skips type arguments in angle brackets, if they begin at i.
func (t *tokens) pastAngles(i int) int {
	if t.at(i) == "<" && t.angle(i) > i {
		return t.angle(i) + 1
	}
	return i
}

// breaks reports whether the end of a line ends a statement before token i.
func (t *tokens) breaks(i int) bool {
	return t.startsLine(i) && !t.is(i-1, `, = := => -> ( + - | || && . \`) && !t.is(i, ". ?. &. -> ? : { | || && else")
}

// end is the token after the statement, or the item of a list, that goes on at i.
func (t *tokens) end(i int, stops string) int {
	for n := 0; n < 4*near && i < len(t.list) && !t.closer(i) && !t.is(i, stops) && (n == 0 || !t.breaks(i)); n++ {
		i = t.past(i)
	}
	return i
}

// items lists the first token of each item between the bracket at open and its partner.
func (t *tokens) items(open int) (starts []int) {
	for i := open + 1; i < t.partner(open) && len(starts) < near; i = t.past(max(i, t.pastAngles(i)-1)) {
		if i == open+1 || t.at(i-1) == "," {
			starts = append(starts, i)
		}
	}
	return starts
}

// names gives the ends of the list of plain names that i is in, such as `a, b`.
func (t *tokens) names(i int) (first, last int) {
	for first = i; i-first < near && t.at(first-1) == "," && t.isWord(first-2) && !t.isMember(first-2); {
		first -= 2
	}
	for last = i; last-i < near && t.at(last+1) == "," && t.isWord(last+2); {
		last += 2
	}
	return first, last
}

// pathEnd is the last word of the qualified name that begins at i, and pathStart the reverse.
func (t *tokens) pathEnd(i int) int {
	for t.isMember(i+2) && t.isWord(i+2) {
		i += 2
	}
	return i
}

func (t *tokens) pathStart(i int) int {
	for n := 0; n < near && t.isMember(i) && t.isWord(i-2); n++ {
		i -= 2
	}
	return i
}

// find lists the tokens that spell a word, in order.
func (t *tokens) find(word string) (found []int) {
	for i := t.last[word] - 1; i >= 0; i = t.list[i].link {
		found = append(found, int(i))
	}
	slices.Reverse(found)
	return found
}

// onLine is the first token on or after a line.
func (t *tokens) onLine(line int) int {
	return sort.Search(len(t.list), func(i int) bool { return int(t.list[i].line) >= line })
}

// indent is the column at which the line of token i begins.
func (t *tokens) indent(i int) int {
	start := int(t.get(t.onLine(t.line(i))).start)
	return start - strings.LastIndexByte(t.code[:start], '\n')
}
