package chunker

import (
	"bytes"
	"regexp"
	"sync"
)

// pattern finds one kind of definition on a line; its group is the name.
type pattern struct {
	kind Kind
	re   func() *regexp.Regexp
	name string // a template for the name, where that is more than the first group
	// inside, if set, is the name of the symbol that alone may hold this kind.
	inside string
	// end finds the last line of the definition at line start, where indentation does not tell it.
	end func(code *lines, start int) int
}

func (p pattern) named(template string) pattern { p.name = template; return p }
func (p pattern) within(name string) pattern    { p.inside = name; return p }

func (p pattern) until(end func(*lines, int) int) pattern { p.end = end; return p }

// define compiles on first use, which keeps the program's start quick.
func define(kind Kind, expr string) pattern {
	return pattern{kind: kind, name: "$1", re: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + expr + `)`) })}
}

const modifiers = `\s*(?:(?:pub(?:\(\w+\))?|public|private|protected|internal|export|default|static|final|abstract|sealed|async|inline|extern|local|open|mutable|base|unsafe)\s+)*`

const hclLabel = `\s+"?([\w-]+)"?`

var (
	// keywordPatterns suit most languages that introduce a definition with a word.
	keywordPatterns = []pattern{
		define(Function, modifiers+`(?:func|fn|fun|def|function|sub|proc|method|procedure|subroutine|macro|template|iterator|rpc|modifier)\s+(?:\([^)]*\)\s*|self\.)?([\pL_](?:[\pL\w.:]*\w)?[!?]?)`),
		define(Type, modifiers+`(?:class|struct|enum|interface|trait|type|union|record|contract|library|message|service|mixin|extension|input|protocol)\s+([A-Z]\w*)`),
	}
	cLikePatterns = append([]pattern{
		define(Function, ` {0,4}(?:[A-Z][\w<>,?\[\] ]*|void|int|bool|double|float|char|static [\w<>?]+|factory|def)[ *&]+([A-Za-z_][\w.:]*)(?:<[\w, ]+>)?\([^;]*$`),
	}, keywordPatterns...)
	zigPatterns = append([]pattern{
		define(Type, modifiers+`const\s+(\w+)\s*=\s*(?:packed |extern )?(?:struct|enum|union|opaque|error)\b`),
		define(Function, `test\s+"([^"]+)"`),
		define(Variable, `(?:pub )?(?:const|var)\s+(\w+)\s*(?::|=\s*[^@\s])`),
	}, keywordPatterns...)
	haskellPatterns = []pattern{
		define(Type, `(?:data|newtype|type|class)\s+(?:family\s+|alias\s+)?(?:.*=>\s*)?([A-Z][\w']*)`),
		define(Extension, `instance\s+(?:.*=>\s*)?[\w.']+\s+\(?([A-Z][\w.']*)`),
		define(Function, `([a-z_][\w']*)(?:\s*,\s*[\w']+)*\s*(?:::?\s|::$|$)`),
		define(Function, `\(([^\s\w)]+)\)\s*::`),
	}
	mlPatterns = []pattern{
		define(Function, ` {0,2}(?:let|and|val|external)\s+(?:rec\s+|inline\s+|private\s+)?([a-z_][\w']*)`),
		define(Type, ` {0,2}type\s+(?:'\w+\s+)?(\w+)`),
		define(Module, `\s*module\s+(?:type\s+)?([A-Z]\w*)`),
	}
	lispPatterns   = []pattern{define(Function, `\((?:def[\w*-]*|cl-def\w+)\s+(?:\^\S+\s+)?\(?([^\s()]+)`)}
	erlangPatterns = []pattern{define(Function, `([a-z]\w*)\(.*(?:->|when)`), define(Type, `-(?:record\(|type\s+)(\w+)`)}
	rPatterns      = []pattern{define(Function, `([\w.]+)\s*(?:<-|=)\s*function\b`)}
	objcPatterns   = append([]pattern{
		define(Function, `\s*[-+]\s*\((?:[^()]|\([^()]*\))*\)\s*(\w+)`),
		define(Type, `(?:\w+(?:\(.*\))? )*@(?:interface|implementation|protocol)\s+(\w+)[^;]*$`).until(objcEnd),
		define(Variable, `\s*@property\b.*?(\w+)(?: [A-Z_]{3}.*)?;`),
		define(Type, `typedef NS_\w+\(\w+, *(\w+)`), define(Macro, `#\s*define\s+(\w+)[ (]`),
		define(Type, `typedef [\w *]+\([*^] ?(\w+)\)`), define(Type, `typedef [^{(]*?(\w*[a-z]\w*)(?: [A-Z_]+)?;`),
		define(Prototype, `[A-Za-z_][\w *]*[ *](\w*[a-z]\w*)\(.*\).*;`),
	}, cLikePatterns...)
	hclPatterns = []pattern{
		define(Type, `resource`+hclLabel+hclLabel).named("$1.$2").until(hclEnd),
		define(Type, `(data|ephemeral)`+hclLabel+hclLabel).named("$1.$2.$3").until(hclEnd),
		define(Type, `(module|output|provider|check)`+hclLabel).named("$1.$2").until(hclEnd),
		define(Type, `variable`+hclLabel).named("var.$1").until(hclEnd),
		define(Module, `(local)s\s*\{`).until(hclEnd), define(Variable, `\s+([\w-]+)\s*=`).within("local"),
	}
	sveltePatterns  = []pattern{define(Function, `\s*\{#snippet\s+([\w$]+)`).until(snippetEnd)}
	makePatterns    = []pattern{define(Function, `([A-Za-z][\w./-]*)\s*:(?:[^=]|$)`)}
	shellPatterns   = []pattern{define(Function, `\s*([\w:.-]+)\s*\(\)`), define(Function, `(?i)\s*function\s+([\w:.-]+)`)}
	asmPatterns     = []pattern{define(Function, `TEXT\s+[\w/]*·?(\w+)`), define(Function, `([A-Za-z_]\w*):`)}
	fortranPatterns = []pattern{define(Function, `(?i)\s*(?:(?:pure|recursive|elemental|public|private)\s+)*(?:subroutine|function|procedure|sub|program)\s+([\w.]+)`)}
)

// matchPatterns finds definitions line by line. One ends before the next line
// that is indented no deeper, unless that line closes it.
func matchPatterns(code, text *lines, patterns []pattern) []Symbol {
	const maxIndent, maxLine = 8, 400
	if len(patterns) == 0 {
		return nil
	}
	type definition struct {
		name string
		kind Kind
	}
	var symbols []Symbol
	var outer Symbol             // the last one that lies in no other
	ends := map[definition]int{} // until its end, a match is another clause of the same one
	for n := 1; n <= text.count(); n++ {
		line := bytes.TrimSuffix(text.line(n), []byte("\n"))
		if len(line) > maxLine || text.indent(n) > maxIndent || !mayDefine(code.trimmed(n)) {
			continue
		}
		for _, p := range patterns {
			if p.inside != "" && (outer.Name != p.inside || outer.EndLine < n || isInLast(symbols, outer, n)) {
				continue
			}
			m := p.re().FindSubmatchIndex(line)
			if m == nil {
				continue
			}
			if d := (definition{string(p.re().Expand(nil, []byte(p.name), line, m)), p.kind}); ends[d] < n {
				if p.end != nil {
					ends[d] = p.end(code, n)
				} else {
					ends[d] = blockEnd(text, n, d.name)
				}
				symbols = append(symbols, Symbol{Name: shorten(d.name), Kind: p.kind, StartLine: n, Line: n, EndLine: ends[d]})
				if outer.EndLine < n {
					outer = symbols[len(symbols)-1]
				}
			}
			break
		}
	}
	return symbols
}

// isInLast reports that line n lies in the last symbol, and that is not outer.
func isInLast(symbols []Symbol, outer Symbol, n int) bool {
	last := symbols[len(symbols)-1]
	return last != outer && n <= last.EndLine
}

func objcEnd(code *lines, start int) int {
	for n := start + 1; n <= code.count() && !hasAnyPrefix(code.line(n), "@interface", "@implementation", "@protocol"); n++ {
		if hasAnyPrefix(code.trimmed(n), "@end") {
			return n
		}
	}
	return start
}

// hclEnd goes by braces, since a here-document may stand at the margin. A block that stays open ends before the next.
func hclEnd(code *lines, start int) int {
	n := start
	for open := surplus(code.line(n), "{}"); open > 0 && n < code.count(); open += surplus(code.line(n), "{}") {
		next := code.line(n + 1)
		if listed("resource data ephemeral module output provider check variable locals", next[:wordEnd(next, 0)]) {
			break
		}
		n++
	}
	return n
}

// snippetEnd takes a snippet that holds another for one without a body.
func snippetEnd(code *lines, start int) int {
	for n := start; n <= code.count() && (n == start || !holdsAny(code.line(n), "{#snippet")); n++ {
		if holdsAny(code.line(n), "{/snippet") {
			return n
		}
	}
	return start
}

func mayDefine(trimmed []byte) bool {
	return len(trimmed) > 0 && !closesBlock(trimmed) && !isComment(trimmed) && (trimmed[0] < '0' || trimmed[0] > '9')
}

// blockEnd finds the last line of the definition of name at line start. Lines
// that begin with the name again are its further clauses.
func blockEnd(text *lines, start int, name string) int {
	end, indent := start, text.indent(start)
	for n := start + 1; n <= text.count(); n++ {
		line := text.trimmed(n)
		switch {
		case len(line) == 0:
		case text.indent(n) > indent || hasAnyPrefix(line, "{", name+" ", name+"("):
			end = n
		case text.indent(n) == indent && closesBlock(line):
			end = n
			if line[len(line)-1] != '{' {
				return end
			}
		default:
			return end
		}
	}
	return end
}
