package chunker

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

const (
	sqlPart = "(?:\"[^\"\n]+\"|`[^`\n]+`|\\[[^]\n]+]|[\\pL\\w$#]+)"
	sqlName = `(` + sqlPart + `(?:\.` + sqlPart + `)*)`
)

var (
	// sqlObject has the kind and the name of what is created, whatever options of a dialect stand before them.
	sqlObject = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)^create\s(?:[^;]*?\s)??(table|view|index|type|domain|sequence|schema|policy|rule|synonym|` +
			`function|procedure|proc|trigger|event|aggregate|macro|package)\s+(?:(?:body|trigger|function|concurrently|if\s+not\s+exists)\s+)*` + sqlName)
	})
	// sqlMember has the same of a routine in a package.
	sqlMember = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(function|procedure)\s+` + sqlName) })
	// sqlMarks are what the end of a statement depends on.
	sqlMarks = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\$\w*\$|;|\b(?:begin(?:\s+tran)?|case|end(?:\s+(?:if|loop|while|repeat|for|case))?)\b|\b[ai]s\s*$`)
	})
)

// findSQLObjects notes what each CREATE defines, and the routines of a package.
func findSQLObjects(s *skimmer) {
	const maxHead = 400
	packageEnd, taken := 0, 0
	for n := 1; n <= s.text.count(); n++ {
		line := bytes.TrimLeft(s.line(n), " \t")
		start, re := s.text.starts[n]-len(line), sqlObject
		switch word := bytes.ToLower(line[:min(wordEnd(line, 0), len("procedure"))]); {
		case n <= packageEnd && n > taken && listed("function procedure", word):
			re = sqlMember
		case string(word) != "create":
			continue
		}
		m := re().FindSubmatchIndex(s.code[start:min(start+maxHead, len(s.code))])
		if m == nil {
			continue
		}
		what, name := bytes.ToLower(s.code[start+m[2]:start+m[3]]), string(s.code[start+m[4]:start+m[5]])
		h := head{Symbol: Symbol{Kind: Type, StartLine: n, Line: s.lineAt(start + m[4])}}
		h.Name = shorten(strings.NewReplacer(`"`, "", "`", "", "[", "", "]", "").Replace(name))
		switch {
		case string(what) == "package":
			h.Kind = Module
		case listed("function procedure proc trigger event aggregate macro", what):
			h.Kind = Function
		}
		h.EndLine = max(s.sqlEnd(n, h.Kind), h.Line)
		if h.Kind == Module {
			packageEnd = h.EndLine
		} else {
			taken = h.EndLine
		}
		if !strings.EqualFold(name, "on") { // an index without a name
			s.heads = append(s.heads, h)
		}
	}
}

// sqlEnd finds the last line of the statement at line first: that of a semicolon outside any body, or the one before
// the next statement that creates something.
func (s *skimmer) sqlEnd(first int, kind Kind) int {
	var quote string // the $tag$ that a body is open with
	// A routine may declare variables between its AS and its BEGIN, and a package ends with an END of its own.
	last, depth, declares := first, count(kind == Module), false
	for n := first; n <= s.text.count(); n++ {
		line := bytes.TrimSpace(s.line(n))
		if len(line) == 0 {
			continue
		}
		word := bytes.ToLower(line[:min(wordEnd(line, 0), len("delimiter"))])
		isBeside := s.text.indent(n) <= s.text.indent(first) && (depth == 0 && quote == "" || holdsAny(bytes.ToLower(line), "function", "proc"))
		if n > first && (string(word) == "create" && isBeside || listed("go delimiter", word) || string(line) == "/") {
			break
		}
		last = n
		for _, found := range sqlMarks().FindAll(line, -1) {
			switch mark := strings.ToLower(string(found)); {
			case mark == quote:
				quote, declares = "", false
			case quote != "":
			case mark[0] == '$' && depth == 0 && !bytes.HasPrefix(word, []byte("end")):
				quote = mark
			case mark == ";" && depth == 0 && !declares:
				return n
			case mark == "begin" || mark == "case":
				depth, declares = depth+1, declares && mark == "case"
			case mark == "end" || strings.HasPrefix(mark, "end") && strings.HasSuffix(mark, "case"):
				depth = max(depth-1, 0)
			case mark[0] == 'a' || mark[0] == 'i':
				declares = kind == Function && depth == 0
			}
		}
	}
	return last
}
