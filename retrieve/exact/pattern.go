package exact

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
)

// Syntax says how the text of a pattern is read. The zero value is a regular expression, as package regexp has them.
type Syntax struct{ Literal, IgnoreCase bool }

// Pattern is what a line must match. It is safe for concurrent use.
type Pattern struct {
	regexp         *regexp.Regexp  // for finding where in a line the match is
	program, whole *syntax.Prog    // the second matches only a whole line
	required       needle          // every matching line has it
	names          map[string]bool // the identifiers that it spells out; in lower case if it ignores case
	ignoreCase     bool
	onlyASCII      bool // it takes no other character, and does not ask what is around them
}

// Compile reads each line of text as a pattern, of which any may match. Its errors are [retrieve.ErrBadRequest].
func Compile(text string, how Syntax) (*Pattern, error) {
	p, err := compile(text, how)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		err = fmt.Errorf("the pattern is not a valid regular expression: %s: `%s`%s", fault.Code, textsize.Clip(fault.Expr, 100), advice(fault))
	}
	if err != nil {
		return nil, errkind.Mark(retrieve.ErrBadRequest, err)
	}
	return p, nil
}

// Locate gives the offsets of the first match in a line, or zeros.
func (p *Pattern) Locate(line string) (start, end int) {
	if at := p.regexp.FindStringIndex(line); at != nil {
		return at[0], at[1]
	}
	return 0, 0
}

func advice(fault *syntax.Error) string {
	isBackreference := fault.Code == syntax.ErrInvalidEscape && strings.ContainsAny(fault.Expr, "123456789")
	if isBackreference || slices.Contains([]string{"(?=", "(?!"}, fault.Expr) || strings.HasPrefix(fault.Expr, "(?<") {
		return "; the syntax is RE2's, which has no look-around or back-references"
	}
	return "; escape it with a backslash, or search for it as literal text"
}

func compile(text string, how Syntax) (p *Pattern, err error) {
	if len(text) > retrieve.MaxQueryBytes {
		return nil, errors.New("the pattern is longer than the limit of 1 MiB")
	} else if !utf8.ValidString(text) {
		return nil, errors.New("the pattern is not UTF-8; give it so, whatever the files' encodings are")
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return nil, errors.New("the pattern is empty")
	}
	slices.Sort(lines) // the parser joins neighbours that begin alike
	flags := syntax.Perl
	if how.IgnoreCase {
		flags |= syntax.FoldCase
	}
	if how.Literal {
		flags |= syntax.Literal
	}
	for i, line := range lines {
		parsed, err := syntax.Parse(line, flags)
		if err != nil {
			return nil, err
		} else if needsLineFeed(parsed) {
			return nil, errors.New(`the pattern cannot match: lines are searched one at a time, without their \n or \r`)
		}
		lines[i] = "(?:" + parsed.String() + ")"
	}
	p = &Pattern{ignoreCase: how.IgnoreCase || strings.HasPrefix(text, "(?i)")}
	p.names = p.namesIn(text, how)
	source := strings.Join(lines, "|")
	if p.regexp, err = regexp.Compile(source); err != nil {
		return nil, err
	}
	parsed, _ := syntax.Parse(source, syntax.Perl) // as Compile just did
	p.required = newNeedle(requiredText(parsed))
	parsed = parsed.Simplify()
	if p.program, err = syntax.Compile(parsed); err != nil {
		return nil, err
	}
	p.onlyASCII = !slices.ContainsFunc(p.program.Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth || slices.ContainsFunc(inst.Rune, func(r rune) bool { return r >= utf8.RuneSelf })
	})
	p.whole, err = syntax.Compile(&syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{{Op: syntax.OpBeginText}, parsed, {Op: syntax.OpEndText}}})
	return p, err
}

// required visits the literal parts that every match of re has.
func required(re *syntax.Regexp, visit func(literal *syntax.Regexp)) {
	switch {
	case re.Op == syntax.OpLiteral:
		visit(re)
	case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		for _, sub := range re.Sub {
			required(sub, visit)
		}
	}
}

func needsLineFeed(re *syntax.Regexp) (needs bool) {
	required(re, func(literal *syntax.Regexp) { needs = needs || strings.ContainsAny(string(literal.Rune), "\r\n") })
	return needs
}

// requiredText is the longest text that every match has, or "" if none is long enough to be rare.
func requiredText(re *syntax.Regexp) (longest string) {
	const minBytes = 3
	required(re, func(literal *syntax.Regexp) {
		text := string(literal.Rune)
		if literal.Flags&syntax.FoldCase == 0 && len(text) >= max(len(longest), minBytes) {
			longest = text
		}
	})
	return longest
}

func (p *Pattern) namesIn(text string, how Syntax) map[string]bool {
	if !how.Literal {
		text = strings.NewReplacer(`\b`, " ", `\s`, " ", `\w`, " ", `\d`, " ", `\W`, " ", `\S`, " ", "(?i)", " ").Replace(text)
	}
	names := map[string]bool{}
	for name := range strings.FieldsFuncSeq(text, isNotInName) {
		names[p.folded(name)] = true
	}
	return names
}

func (p *Pattern) folded(name string) string {
	if p.ignoreCase {
		return strings.ToLower(name)
	}
	return name
}

func isNotInName(r rune) bool { return r < utf8.RuneSelf && !syntax.IsWordChar(r) }

// needle is a text that is found by its rarest byte, since a search for one byte is vectorised.
type needle struct {
	text    []byte
	rarest  int
	isASCII bool // and not empty
}

func newNeedle(text string) needle {
	const commonFirst = " \tetraisnolc0dup,m_f.)(/hg\"1b=x:v2y-'w*ASETRICk{}ONLDP;M436F85[]>B<U79#VG\\H&W+`q$zX|jY!K%?@"
	n, best := needle{text: []byte(text), isASCII: text != "" && utf8.RuneCountInString(text) == len(text)}, -1
	for i, b := range n.text {
		rarity := strings.IndexByte(commonFirst, b)
		if b >= 0xc0 { // the first byte of a character is shared by its whole script
			rarity = 0
		} else if rarity < 0 {
			rarity = len(commonFirst)
		}
		if rarity > best {
			n.rarest, best = i, rarity
		}
	}
	return n
}

// index is the offset of the first occurrence at or after from, or -1.
func (n needle) index(text []byte, from int) int {
	for ; from+len(n.text) <= len(text); from++ {
		skip := bytes.IndexByte(text[from+n.rarest:], n.text[n.rarest])
		if skip < 0 {
			break
		}
		from += skip
		if text[from] == n.text[0] && bytes.HasPrefix(text[from:], n.text) {
			return from
		}
	}
	return -1
}

// matcher applies a pattern, for one goroutine.
type matcher struct {
	*Pattern
	dfa, wholeDFA *dfa
	ends          []int
	name          [128]byte // scratch space
}

func (p *Pattern) newMatcher() *matcher {
	return &matcher{Pattern: p, dfa: newDFA(p.program), wholeDFA: newDFA(p.whole)}
}

// lineEnds gives the offset of the line feed of each matching line, until the next call. It may write past text's end.
func (m *matcher) lineEnds(text []byte) []int {
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	m.ends = m.ends[:0]
	if len(m.required.text) == 0 {
		m.ends = m.dfa.appendMatches(m.ends, text, 0, len(text))
		return m.ends
	}
	for at := m.required.index(text, 0); at >= 0; {
		end := lineEnd(text, at) + 1
		m.ends = m.dfa.appendMatches(m.ends, text, bytes.LastIndexByte(text[:at], '\n')+1, end)
		at = m.required.index(text, end)
	}
	return m.ends
}

// decodeAndMatch gives a file's text and its lineEnds, or nothing if it has no match or is binary. Decoding can take
// longer than matching, and most files do not match, so it first tries to rule one out by its bytes.
func (m *matcher) decodeAndMatch(raw []byte) (text []byte, ends []int) {
	if !textfile.MayBeWide(raw) {
		if m.required.isASCII && m.required.index(raw, 0) < 0 {
			return nil, nil
		}
		if m.onlyASCII || bytes.IndexByte(raw, '\r') < 0 && !bytes.HasPrefix(raw, []byte("\uFEFF")) && utf8.Valid(raw) {
			if ends = m.lineEnds(raw); len(ends) == 0 {
				return nil, nil
			}
		}
	}
	text, _, _ = textfile.Decode(raw)
	if ends == nil || !bytes.Equal(text, raw) {
		ends = m.lineEnds(text)
	}
	return text, ends
}
