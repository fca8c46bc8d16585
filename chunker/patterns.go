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
}

// define compiles on first use, which keeps the program's start quick.
func define(kind Kind, expr string) pattern {
	return pattern{kind, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + expr + `)`) })}
}

const modifiers = `\s*(?:(?:pub(?:\(\w+\))?|public|private|protected|internal|export|default|static|final|abstract|sealed|async|inline|extern|local|open|mutable|base|unsafe)\s+)*`

var (
	// keywordPatterns suit most languages that introduce a definition with a word.
	keywordPatterns = []pattern{
		define(Function, modifiers+`(?:func|fn|fun|def|function|sub|proc|method|procedure|subroutine|macro|template|iterator|rpc|modifier)\s+(?:\([^)]*\)\s*)?([\pL_][\pL\w.:!?]*\w|[\pL_])`),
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
	lispPatterns    = []pattern{define(Function, `\((?:def[\w*-]*|cl-def\w+)\s+(?:\^\S+\s+)?\(?([^\s()]+)`)}
	erlangPatterns  = []pattern{define(Function, `([a-z]\w*)\(.*(?:->|when)`), define(Type, `-(?:record\(|type\s+)(\w+)`)}
	rPatterns       = []pattern{define(Function, `([\w.]+)\s*(?:<-|=)\s*function\b`)}
	objcPatterns    = append([]pattern{define(Function, `[-+]\s*\([^)]*\)\s*(\w+)`), define(Type, `@(?:interface|implementation|protocol)\s+(\w+)`)}, cLikePatterns...)
	sqlPatterns     = []pattern{define(Type, `(?i)create\s+(?:or\s+replace\s+|unique\s+|materialized\s+)?(?:table|view|function|procedure|index|trigger|type)\s+(?:if\s+not\s+exists\s+)?"?([\w.]+)`)}
	makePatterns    = []pattern{define(Function, `([A-Za-z][\w./-]*)\s*:(?:[^=]|$)`)}
	hclPatterns     = []pattern{define(Type, `(?:resource|data|module|variable|output)\s+(?:"[^"]+"\s+)?"([^"]+)"`)}
	shellPatterns   = []pattern{define(Function, `\s*([\w:.-]+)\s*\(\)`), define(Function, `(?i)\s*function\s+([\w:.-]+)`)}
	asmPatterns     = []pattern{define(Function, `TEXT\s+[\w/]*·?(\w+)`), define(Function, `([A-Za-z_]\w*):`)}
	fortranPatterns = []pattern{define(Function, `(?i)\s*(?:(?:pure|recursive|elemental|public|private)\s+)*(?:subroutine|function|procedure|sub|program)\s+([\w.]+)`)}
)

// matchPatterns finds definitions line by line. One ends before the next line
// that is indented no deeper, unless that line closes it.
func matchPatterns(text *lines, patterns []pattern) []Symbol {
	const maxIndent, maxLine = 8, 400
	if len(patterns) == 0 {
		return nil
	}
	type definition struct {
		name string
		kind Kind
	}
	var symbols []Symbol
	ends := map[definition]int{} // until its end, a match is another clause of the same one
	for n := 1; n <= text.count(); n++ {
		line := text.line(n)
		if len(line) > maxLine || text.indent(n) > maxIndent || !mayDefine(text.trimmed(n)) {
			continue
		}
		for _, p := range patterns {
			if m := p.re().FindSubmatch(bytes.TrimSuffix(line, []byte("\n"))); m != nil {
				if d := (definition{string(m[1]), p.kind}); ends[d] < n {
					ends[d] = blockEnd(text, n, d.name)
					symbols = append(symbols, Symbol{Name: shorten(d.name), Kind: p.kind, StartLine: n, Line: n, EndLine: ends[d]})
				}
				break
			}
		}
	}
	return symbols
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
