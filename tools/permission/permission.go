// Package permission judges a shell command by its parsed form: whether it only
// reads the project, whether the user's rules allow or deny it, and whether it is one of the few that nothing may allow.
//
// Its names may change in any release.
package permission

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxOpeners bounds the parser's recursion.
const maxOpeners = 5000

// parse gives the statements before the first syntax error, and reports whether there is none.
func parse(line string) (statements []*syntax.Stmt, whole bool) {
	if strings.Count(line, "(")+strings.Count(line, "{") > maxOpeners {
		return nil, false
	}
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(line)) {
		if err != nil {
			return statements, false
		}
		statements = append(statements, statement)
	}
	return statements, true
}

// word is an argument whose value is known without running anything.
type word struct {
	text    string
	pattern string // for filepath.Match, if the shell would expand the word
}

// literal unquotes w, and knows no variables but those given. HOME is also the value of ~.
func literal(w *syntax.Word, variables map[string]string) (word, bool) {
	r := wordReader{variables: variables}
	if !r.read(w.Parts, false) {
		return word{}, false
	}
	if r.isPattern {
		return word{r.text.String(), r.pattern.String()}, true
	}
	return word{text: r.text.String()}, true
}

type wordReader struct {
	variables     map[string]string
	text, pattern strings.Builder
	isPattern     bool
}

func (r *wordReader) read(parts []syntax.WordPart, quoted bool) bool {
	for _, part := range parts {
		known := false
		switch p := part.(type) {
		case *syntax.Lit:
			known = r.unescape(p.Value, quoted)
		case *syntax.SglQuoted:
			r.add(p.Value)
			known = !p.Dollar
		case *syntax.DblQuoted:
			known = !p.Dollar && r.read(p.Parts, true)
		case *syntax.ParamExp:
			// Only $NAME and ${NAME} are this short.
			plain := p.Param != nil && (p.Short || int(p.End().Offset()-p.Pos().Offset()) == len("${}")+len(p.Param.Value))
			known = plain && r.variable(p.Param.Value)
		}
		if !known {
			return false
		}
	}
	return true
}

func (r *wordReader) variable(name string) bool {
	r.add(r.variables[name])
	return r.variables[name] != ""
}

func (r *wordReader) unescape(source string, quoted bool) bool {
	for i := 0; i < len(source); i++ {
		switch c, so := source[i], r.text.String(); {
		case c == '\\' && i+1 < len(source) && (!quoted || strings.IndexByte("$`\"\\", source[i+1]) >= 0):
			i++
			r.add(source[i : i+1])
		case quoted:
			r.add(source[i : i+1])
		case c == '~' && so == "":
			if source != "~" && !strings.HasPrefix(source, "~/") || !r.variable("HOME") {
				return false
			}
		case c == '~' && (strings.HasSuffix(so, "=") || strings.HasSuffix(so, ":")), c == '{' && !strings.HasSuffix(so, "@"), c == '[':
			return false
		case c == '{' && (!strings.Contains(source[i:], "}") || strings.Contains(source[i:], ",") || strings.Contains(source[i:], "..")):
			return false // and not git's HEAD@{1}
		case c == '*' || c == '?':
			r.isPattern = true
			r.text.WriteByte(c)
			r.pattern.WriteByte(c)
		default:
			r.add(source[i : i+1])
		}
	}
	return true
}

func (r *wordReader) add(text string) {
	r.text.WriteString(text)
	for _, c := range []byte(text) {
		if strings.IndexByte(`*?[\`, c) >= 0 {
			r.pattern.WriteByte('\\')
		}
		r.pattern.WriteByte(c)
	}
}
