package chunker

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// These are the lexer's rules for all that a plain quote cannot describe.

func lineComment(mark string) rule {
	return rule{mark, func(x *lexer) bool { return x.take(Comment, x.find(x.at, "\n")) }}
}

func blockComment(open, closer string, nests bool) rule {
	return rule{open, func(x *lexer) bool {
		at := x.at + len(open)
		for depth := 1; depth > 0 && at < len(x.src); depth-- {
			end := x.find(at, closer)
			if nests {
				depth += bytes.Count(x.src[at:end], []byte(open))
			}
			at = end + len(closer)
		}
		return x.take(Comment, at)
	}}
}

// blockOfLines is for a comment from the start of a line to the line that begins with closer.
func blockOfLines(closer string) func(*lexer) bool {
	return func(x *lexer) bool {
		return x.peek(-1) == '\n' && x.take(Comment, x.find(x.find(x.at, closer)+1, "\n"))
	}
}

// readCharacter reads 'a' or '\n', and leaves a lifetime, a symbol or a prime alone.
func readCharacter(x *lexer) bool {
	_, size := utf8.DecodeRune(x.src[x.at+1:])
	isPrime := IsWordByte(x.peek(-1)) && x.peek(-1) != 'b'
	return !isPrime && (x.peek(1) == '\\' || x.peek(1+size) == '\'') && single.read(x)
}

// readCCharacter leaves the separators of 1'000'000 alone.
func readCCharacter(x *lexer) bool {
	near := x.src[max(x.at-32, 0):x.at]
	prefix := near[wordStart(near, len(near)):]
	return (len(prefix) == 0 || string(prefix) == "case" || bytes.ContainsAny(prefix[:1], "LuU")) && single.read(x)
}

// readQuestionCharacter reads ?" and its like, which would otherwise open a literal, a comment or a bracket.
func readQuestionCharacter(x *lexer) bool {
	if IsWordByte(x.peek(-1)) || strings.IndexByte("\"'`#/\\()[]{}", x.peek(1)) < 0 || IsWordByte(x.peek(2)) && x.peek(1) != '\\' {
		return false
	}
	return x.take(Literal, x.at+2+count(x.peek(1) == '\\'))
}

// skipSpecialVariable passes over $' and its like.
func skipSpecialVariable(x *lexer) bool {
	x.at += 1 + count(strings.IndexByte("\"'`#/%?", x.peek(1)) >= 0)
	return true
}

// skipQuotedName passes over a name such as `it's shut`, which is code.
func skipQuotedName(x *lexer) bool {
	n := bytes.IndexAny(x.src[x.at+1:], string([]byte{x.peek(0), '\n'}))
	if n < 0 || x.peek(1+n) == '\n' {
		return false
	}
	x.at += n + 2
	return true
}

// readSQLString takes a backslash before a quote for an escape, as MySQL does, unless a string could well end there.
func readSQLString(x *lexer) bool {
	at := x.find(x.at+1, "'")
	for at+1 < len(x.src) && (x.src[at+1] == '\'' || x.src[at-1] == '\\' && strings.IndexByte(" \n,;)|", x.src[at+1]) < 0) {
		at = x.find(at+1+count(x.src[at+1] == '\'' && x.src[at-1] != '\\'), "'")
	}
	start := x.at
	x.take(Literal, at+1)
	x.lastSpan().from, x.lastSpan().to = start+1, at
	return true
}

// readRawCppString reads R"word(...)word".
func readRawCppString(x *lexer) bool {
	near := x.src[x.at:min(x.at+18, len(x.src))]
	n := bytes.IndexByte(near, '(')
	if x.peek(-1) != 'R' || n < 0 || bytes.ContainsAny(near[1:n], " \"\\") {
		return false
	}
	return x.literal(x.at, &quote{open: string(near[:n+1]), close: ")" + string(near[1:n]) + `"`, long: true, raw: true})
}

// readRawCSharpString reads one of three or more quotes. As many braces interpolate as dollar signs stand before it.
func readRawCSharpString(x *lexer) bool {
	if x.peek(-1) == '@' || x.peek(-2) == '@' {
		return false
	}
	mark := strings.Repeat(`"`, leadingRun(x.src[x.at:]))
	dollars := x.at - len(bytes.TrimRight(x.src[:x.at], "$"))
	return x.literal(x.at-dollars, &quote{open: mark, close: mark, long: true, raw: true, holes: strings.Repeat("{", dollars), formats: true})
}

// readLongBracket reads Lua's [==[ ... ]==], which after -- is a comment.
func readLongBracket(x *lexer) bool {
	rest, isComment := bytes.CutPrefix(x.src[x.at:], []byte("--"))
	level := len(rest) - 1 - len(bytes.TrimLeft(rest[1:], "="))
	if !hasAnyPrefix(rest[1+level:], "[") {
		return false
	}
	closer := "]" + strings.Repeat("=", level) + "]"
	if isComment {
		return x.take(Comment, x.find(x.at, closer)+len(closer))
	}
	return x.literal(x.at, &quote{open: string(rest[:level+2]), close: closer, long: true, raw: true})
}

// expectsValue tells by what came last whether a value begins here, and not an operator.
func (x *lexer) expectsValue() bool {
	end := x.at
	for i := len(x.spans) - 1; ; i-- {
		for end > 0 && x.src[end-1] <= ' ' {
			end--
		}
		if i < 0 || x.spans[i].Kind != Comment || x.spans[i].End < end {
			break
		}
		end = x.spans[i].Start
	}
	switch {
	case end == 0:
		return true
	case IsWordByte(x.src[end-1]):
		return listed("return typeof case in of yield await default else void if elsif unless when while and or not then",
			x.src[wordStart(x.src, end):end])
	case x.src[end-1] == '!' && end > 1: // TypeScript's a! / b
		return !IsWordByte(x.src[end-2]) && x.src[end-2] != ')' && x.src[end-2] != ']'
	}
	return strings.IndexByte(")]}\"'`<", x.src[end-1]) < 0 && !bytes.HasSuffix(x.src[:end], []byte("++"))
}

// beginsArgument is expectsValue for Ruby, where `puts /a/` and a new line begin values too.
func (x *lexer) beginsArgument() bool {
	before := bytes.TrimRight(x.src[:x.at], " \t")
	if bytes.HasSuffix(before, []byte("def")) || x.peek(-1) == ':' || x.peek(-1) == '.' {
		return false
	}
	return x.expectsValue() || bytes.HasSuffix(before, []byte("\n")) || x.peek(-1) == ' ' && x.peek(1) != ' ' && x.peek(1) != '='
}

// listed reports whether word is among the space-separated words of list.
func listed(list string, word []byte) bool {
	for at := 0; len(word) > 0; at++ {
		i := strings.Index(list[at:], string(word))
		if i < 0 {
			break
		}
		at += i
		if end := at + len(word); (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
	}
	return false
}

// regexpWith reads /.../ on one line. Only Ruby's has holes, and only JavaScript's may hold a bare slash in brackets.
func regexpWith(holes string) func(*lexer) bool {
	return func(x *lexer) bool {
		if holes != "" {
			return x.beginsArgument() && x.attempt(func() bool { return x.closedLiteral(x.at, &quote{open: "/", close: "/", holes: holes}) })
		}
		return x.expectsValue() && x.attempt(func() bool {
			start, inClass := x.at, false
			for x.at++; x.peek(0) != '\n'; x.at++ {
				switch c := x.peek(0); {
				case c == '\\':
					x.at++
				case c == '[' || c == ']':
					inClass = c == '['
				case c == '/' && !inClass:
					x.spans = append(x.spans, Span{Literal, start, wordEnd(x.src, x.at+1), start + 1, x.at})
					x.at = x.lastSpan().End
					return true
				}
			}
			return false
		})
	}
}

// readSwiftRegexp leaves alone an operator that is passed as a function, as in reduce(1, /).
func readSwiftRegexp(x *lexer) bool {
	return strings.IndexByte(" ),", x.peek(1)) < 0 && regexpWith("")(x)
}

func (x *lexer) lastSpan() *Span { return &x.spans[len(x.spans)-1] }

// readPercentLiteral reads Ruby's %w[a b] and its like.
func readPercentLiteral(x *lexer) bool {
	letters := count(strings.IndexByte("qQwWiIrsx", x.peek(1)) >= 0)
	return strings.IndexByte("([{<|!/'\"", x.peek(1+letters)) >= 0 && x.beginsArgument() &&
		x.delimited(1+letters, strings.IndexByte("qwis", x.peek(1)) < 0, true)
}

// readSigil reads Elixir's ~r/a/ and its like.
func readSigil(x *lexer) bool {
	n := wordEnd(x.src, x.at+1) - x.at
	return n > 1 && strings.IndexByte("([{<|/'\"", x.peek(n)) >= 0 && x.delimited(n, x.peek(1) >= 'a', false)
}

// delimited reads a literal whose delimiter follows a prefix of some length.
func (x *lexer) delimited(length int, interpolates, nests bool) bool {
	first := x.peek(length)
	q := quote{close: string(closerOf(first)), long: true, nests: nests && closerOf(first) != first}
	if hasAnyPrefix(x.src[x.at+length:], `"""`, `'''`) {
		q.close = strings.Repeat(q.close, 3)
	}
	if interpolates {
		q.holes = "#{"
	}
	q.open = string(x.src[x.at : x.at+length+len(q.close)])
	return x.literal(x.at, &q)
}

// heredoc is a here-document whose body is yet to come.
type heredoc struct {
	word  []byte
	holes string
}

// heredocWith notes the <<WORD of a here-document, which has holes unless the word is quoted.
func heredocWith(holes string) func(*lexer) bool {
	return func(x *lexer) bool {
		rest := bytes.TrimLeft(x.src[x.at+2:], "-~")
		if holes == shellHoles {
			rest = bytes.TrimLeft(rest, " \t")
		}
		bare := bytes.TrimLeft(rest, `'"\`)
		doc := heredoc{word: bare[:wordEnd(bare, 0)]}
		quoted := len(bare) < len(rest) && rest[0] != '\\'
		if quoted {
			doc.word = bare[:max(bytes.IndexAny(bare, "'\"\n"), 0)]
		}
		isOperand := holes != shellHoles && x.peek(2) >= 'a' && x.peek(2) <= 'z' // class <<self
		if x.peek(-1) == '<' || len(doc.word) == 0 || doc.word[0] <= '9' && !quoted || isOperand {
			return false
		}
		if len(bare) == len(rest) || rest[0] == '"' && holes != shellHoles {
			doc.holes = holes
		}
		x.heredocs = append(x.heredocs, doc)
		x.at = len(x.src) - len(bare) + len(doc.word) + count(quoted)
		return true
	}
}

// readHeredocs reads the bodies that begin after this line. One that never ends was a shift, as in a<<b.
func readHeredocs(x *lexer) bool {
	docs := x.heredocs
	x.heredocs = nil
	for _, doc := range docs {
		x.attempt(func() bool {
			return x.heredocBody(x.at+1, doc, func(rest []byte) bool { return len(bytes.Trim(rest, " \t\n)")) == 0 })
		})
	}
	return len(docs) > 0
}

// heredocBody reads from the end of a line through the word that closes doc. ends judges the rest of that line.
func (x *lexer) heredocBody(start int, doc heredoc, ends func(rest []byte) bool) bool {
	from := min(x.at+1, len(x.src))
	x.at = from
	for line := range bytes.Lines(x.src[from:]) {
		rest, closes := bytes.CutPrefix(bytes.TrimLeft(line, " \t"), doc.word)
		if closes && ends(rest) {
			whole, to, end := x.src, x.at, x.at+len(line)-len(rest)
			x.spans = append(x.spans, Span{Literal, start, end, from, to})
			x.src, x.at = whole[:to], from
			x.text(&quote{close: "\x00", long: true, holes: doc.holes})
			x.src, x.at = whole, end
			return true
		}
		x.at += len(line)
	}
	return false
}

func readPHPHeredoc(x *lexer) bool {
	return x.attempt(func() bool {
		start := x.at
		x.at = x.find(start, "\n")
		opener := x.src[start+len("<<<") : x.at]
		doc := heredoc{word: bytes.Trim(opener, " '\"")}
		if !bytes.Contains(opener, []byte("'")) {
			doc.holes = "{$ $"
		}
		return len(doc.word) > 0 && x.heredocBody(start, doc, func(rest []byte) bool { return wordEnd(rest, 0) == 0 })
	})
}

// readPHPComment reads one to the end of the line or of the code. #[ begins an attribute.
func readPHPComment(x *lexer) bool {
	if x.sees("#[") {
		return false
	}
	text := x.src[x.at:x.find(x.at, "\n")]
	text, _, _ = bytes.Cut(text, []byte("?>"))
	return x.take(Comment, x.at+len(text))
}

// readPHPMarkup reads up to the next <?. A source that has none at all is a fragment of code.
func readPHPMarkup(x *lexer) bool {
	x.at += 2 * count(x.sees("?>"))
	if end := x.find(x.at, "<?"); end > x.at && (x.at > 0 || end < len(x.src)) {
		x.take(Comment, end)
	}
	return true
}

// readComponentMarkup reads up to the next script of a Vue, Svelte or Astro file. Markup counts as code, since its
// attributes and braces name what the script defines.
func readComponentMarkup(x *lexer) bool {
	if x.at == 0 && x.sees("---\n") {
		return true
	}
	for x.at < len(x.src) && !x.sees("<script") {
		if !x.sees("<!--") || !markupComment.read(x) {
			x.at = x.find(x.at+1, "<")
		}
	}
	return true
}

// readJSX reads an element. What does not end as one was a comparison, or a list of type parameters.
func readJSX(x *lexer) bool {
	return (IsWordByte(x.peek(1)) || x.peek(1) == '>') && x.expectsValue() && x.attempt(x.element)
}

func (x *lexer) element() bool {
	i := len(x.spans)
	x.take(Literal, x.at)
	for open := 0; x.sees("<"); {
		closes := x.sees("</")
		if !x.tag() {
			return false
		}
		open += count(!closes && x.peek(-2) != '/') - count(closes)
		if open <= 0 {
			x.spans[i].End, x.spans[i].to = x.at, x.at
			return true
		}
		for x.at < len(x.src) && strings.IndexByte("<>}", x.peek(0)) < 0 {
			x.at++
			if x.peek(-1) == '{' {
				x.interpolation('}')
			}
		}
	}
	return false
}

// tag reads from < to >. Its names are code.
func (x *lexer) tag() bool {
	for x.at++; x.at < len(x.src); {
		switch c := x.peek(0); {
		case c == '>':
			x.at++
			return true
		case c == '{':
			x.at++
			x.interpolation('}')
		case c == '"' || c == '\'':
			x.at = min(x.find(x.at+1, string(c))+1, len(x.src))
		case IsWordByte(c):
			end := wordEnd(x.src, x.at)
			for end < len(x.src) && x.src[end] == '.' {
				end = wordEnd(x.src, end+1)
			}
			x.take(Interpolation, end)
		case (x.sees("//") || x.sees("/*")) && x.readRule():
		case strings.IndexByte(" \t\r\n=/-:$", c) >= 0:
			x.at++
		default:
			return false
		}
	}
	return false
}
