package chunker

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// CodeOf returns a copy of src in which comments and the insides of strings are spaces. Offsets and line ends stay, and
// so does code that a string interpolates. It needs no grammar, and is far quicker than parsing.
func CodeOf(path string, src []byte) []byte { return dialectOf(detect(path, src)).code(src) }

func (d *dialect) code(src []byte) []byte {
	code := bytes.Clone(src)
	for _, s := range d.spans(src) {
		if s.Kind == Interpolation {
			copy(code[s.Start:s.End], src[s.Start:])
		} else {
			blank(code[s.from:s.to])
		}
	}
	return code
}

// InText reports whether an offset lies within a string or a comment.
func InText(path string, src []byte, offset int) bool {
	return slices.ContainsFunc(dialectOf(detect(path, src)).spans(src), func(s Span) bool { return s.Start < offset && offset < s.End })
}

// Spans lists those of a fragment of code; see ParseFragment for languageOrPath.
func Spans(languageOrPath string, src []byte) []Span {
	return dialectOf(languageFor(languageOrPath, src)).spans(src)
}

// Span is a comment, a literal, or code within a literal. Start and End are byte offsets, End exclusive.
type Span struct {
	Kind       SpanKind
	Start, End int
	from, to   int // without a literal's prefix and quotes
}

// SpanKind says what a Span holds.
type SpanKind uint8

// The kinds of span.
const (
	Comment SpanKind = iota
	Literal          // a string, character or regular expression, or text around code as in JSX
	Interpolation
)

// spans lists the spans of src in order of their starts, each before those within it.
func (d *dialect) spans(src []byte) []Span {
	if d == nil {
		return nil
	}
	d.once.Do(d.load)
	x := lexer{dialect: d, src: src, spans: make([]Span, 0, len(src)/100), retries: 32 * len(src)}
	if d.begin != nil {
		d.begin(&x)
	}
	x.code(0)
	return x.spans
}

// dialect is how some languages write comments and literals.
type dialect struct {
	languages string
	rules     []rule            // the first that fits counts
	begin     func(*lexer) bool // reads what stands before the code

	once    sync.Once
	byFirst [256][]rule
	stops   [2][256]bool // the bytes to look at, outside and inside an interpolation
}

// rule reads something that begins with mark. If that is not there after all, it reports false and changes nothing.
type rule struct {
	mark string
	read func(*lexer) bool
}

func (d *dialect) load() {
	for _, r := range d.rules {
		first := r.mark[0]
		d.byFirst[first] = append(d.byFirst[first], r)
		d.stops[0][first], d.stops[1][first] = true, true
	}
	for _, b := range []byte("()[]{}:") {
		d.stops[1][b] = true
	}
}

// maxInterpolations bounds how deep strings may lie within strings.
const maxInterpolations = 64

type lexer struct {
	*dialect
	src      []byte
	at       int
	spans    []Span
	depth    int       // of interpolations
	heredocs []heredoc // those that begin on the next line
	retries  int       // how many more bytes may be read on a guess that proves wrong
}

// code reads up to the bracket end, or with ':' up to a colon or a closing brace. With 0 it reads all that is left.
func (x *lexer) code(end byte) {
	src, stops, open := x.src, &x.stops[min(end, 1)], 0
	for {
		at := x.at
		for at < len(src) && !stops[src[at]] {
			at++
		}
		x.at = min(at, len(src))
		if at >= len(src) {
			return
		}
		if x.readRule() {
			continue
		}
		switch c := src[at]; {
		case end == 0:
		case open == 0 && (c == end || end == ':' && c == '}'):
			return
		case c == '(' || c == '[' || c == '{':
			open++
		case c == ')' || c == ']' || c == '}':
			open = max(open-1, 0)
		}
		x.at++
	}
}

func (x *lexer) readRule() bool {
	for _, r := range x.byFirst[x.src[x.at]] {
		if x.sees(r.mark) && r.read(x) {
			return true
		}
	}
	return false
}

func (x *lexer) sees(mark string) bool { return hasAnyPrefix(x.src[x.at:], mark) }

// peek returns the byte at a distance from the lexer's place, and a line end beyond the source.
func (x *lexer) peek(distance int) byte {
	if at := x.at + distance; at >= 0 && at < len(x.src) {
		return x.src[at]
	}
	return '\n'
}

// find returns the offset of the first mark from an offset on, or else the end of the source.
func (x *lexer) find(from int, mark string) int {
	from = min(from, len(x.src))
	if i := bytes.Index(x.src[from:], []byte(mark)); i >= 0 {
		return from + i
	}
	return len(x.src)
}

// take notes all up to end as one span.
func (x *lexer) take(kind SpanKind, end int) bool {
	end = min(end, len(x.src))
	x.spans = append(x.spans, Span{kind, x.at, end, x.at, end})
	x.at = end
	return true
}

// attempt runs read, and takes back what it did if it fails.
func (x *lexer) attempt(read func() bool) bool {
	at, spans, heredocs := x.at, len(x.spans), x.heredocs
	if x.retries < 0 {
		return false
	}
	if read() {
		return true
	}
	x.retries -= x.at - at
	x.at, x.spans, x.heredocs = at, x.spans[:spans], heredocs
	return false
}

// interpolation reads code within a literal, and the byte that ends it.
func (x *lexer) interpolation(end byte) {
	if x.depth == maxInterpolations {
		return
	}
	i := len(x.spans)
	x.take(Interpolation, x.at)
	x.depth++
	x.code(end)
	x.depth--
	x.spans[i].End = x.at
	x.at = min(x.at+1, len(x.src))
}

// quote is one way to write a literal.
type quote struct {
	open, close string // close is open unless it is given
	long        bool   // it may span lines
	raw         bool   // a backslash escapes nothing
	doubled     bool   // two closing quotes stand for one
	nests       bool   // open and close are brackets, which pair up inside
	holes       string // what begins interpolated code, space-separated; a lone $ is for $name
	formats     bool   // a colon ends interpolated code, and a format follows
	// prefixed changes the quote by the letters and signs before it, as in r"", and reports whether they belong to it.
	prefixed func(prefix string, q *quote) bool
}

func (q quote) rule() rule {
	if q.close == "" {
		q.close = q.open
	}
	return rule{q.open, func(x *lexer) bool {
		start := x.at
		for q.prefixed != nil && start > max(x.at-8, x.lastEnd()) && isPrefixByte(x.src[start-1]) {
			start--
		}
		if start < x.at {
			changed := q
			if q.prefixed(string(x.src[start:x.at]), &changed) {
				return x.literal(start, &changed)
			}
		}
		if q.open == "'" && !q.long { // one that stays open is an apostrophe
			return x.attempt(func() bool { return x.closedLiteral(x.at, &q) })
		}
		return x.literal(x.at, &q)
	}}
}

func isPrefixByte(b byte) bool { return IsWordByte(b) || b == '$' || b == '@' || b == '#' }

// lastEnd is where the last span ends, if that is behind the lexer.
func (x *lexer) lastEnd() int {
	if len(x.spans) == 0 {
		return 0
	}
	return min(x.spans[len(x.spans)-1].End, x.at)
}

// literal reads one whose opening quote is at the lexer's place, and whose prefix is at start.
func (x *lexer) literal(start int, q *quote) bool {
	x.closedLiteral(start, q)
	return true
}

// closedLiteral is literal, and reports whether the closing quote was there.
func (x *lexer) closedLiteral(start int, q *quote) (closed bool) {
	i := len(x.spans)
	x.at = min(x.at+len(q.open), len(x.src))
	x.spans = append(x.spans, Span{Kind: Literal, Start: start, from: x.at})
	closed = x.text(q)
	x.spans[i].to = x.at
	if closed {
		x.at += len(q.close)
	}
	x.spans[i].End = x.at
	return closed
}

// text reads the inside of a literal, and reports whether it stopped at the closing quote.
func (x *lexer) text(q *quote) (closed bool) {
	src, closer, open := x.src, q.close[0], 0
	for x.at < len(src) {
		c := src[x.at]
		switch {
		case c != closer && !specialInText[c]:
			x.at++
		case c == closer && x.sees(q.close):
			switch {
			case q.doubled && x.peek(1) == closer:
				x.at += 2
			case len(q.close) > 2 && q.raw && q.open == q.close && x.peek(len(q.close)) == closer: // the last three count
				x.at++
			case open > 0:
				open--
				x.at++
			default:
				return true
			}
		case c == '\n' && !q.long:
			return false
		case q.holes != "" && x.hole(q):
		case c == '\\' && !q.raw && (x.peek(1) != '{' || q.holes != "{"):
			x.at = min(x.at+2, len(src))
		default:
			open += count(q.nests && c == q.open[len(q.open)-1])
			x.at++
		}
	}
	return false
}

var specialInText = [256]bool{'\n': true, '\\': true, '$': true, '#': true, '{': true, '(': true, '[': true, '<': true}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// hole reads interpolated code, if some begins here.
func (x *lexer) hole(q *quote) bool {
	for opener := range strings.SplitSeq(q.holes, " ") {
		switch {
		case !x.sees(opener):
			continue
		case opener == "{" && x.peek(1) == '{':
			x.at += 2
		case opener == "$":
			x.at++
			x.take(Interpolation, wordEnd(x.src, x.at))
		case q.formats:
			x.at += len(opener)
			x.interpolation(':')
		default:
			x.at += len(opener)
			x.interpolation(closerOf(opener[strings.LastIndexAny(opener, "({")]))
		}
		return true
	}
	return false
}

// closerOf returns the bracket that pairs with b, or b itself.
func closerOf(b byte) byte {
	if i := strings.IndexByte("([{<", b); i >= 0 {
		return ")]}>"[i]
	}
	return b
}

func wordEnd(src []byte, at int) int {
	for at < len(src) && IsWordByte(src[at]) {
		at++
	}
	return at
}

func wordStart(src []byte, end int) int {
	for end > 0 && IsWordByte(src[end-1]) {
		end--
	}
	return end
}
