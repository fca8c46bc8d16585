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
		return regexp.MustCompile(`(?is)^create\s+(?:[^;\n]*?\s+)??(table|view|index|type|domain|sequence|schema|policy|rule|synonym|` +
			`function|procedure|proc|trigger|event|aggregate|macro|package)\s+` +
			`(?:(?:body|trigger|function|concurrently|if\s+not\s+exists)\s+)*` + sqlName)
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
	for start := 0; start < len(s.code); start++ {
		start = len(s.code) - len(bytes.TrimLeft(s.code[start:], " \t\n"))
		rest := s.code[start:min(start+maxHead, len(s.code))]
		var m []int
		switch word := bytes.ToLower(rest[:wordEnd(rest, 0)]); {
		case string(word) == "create":
			m = sqlObject().FindSubmatchIndex(rest)
		case start < packageEnd && start >= taken:
			m = sqlMember().FindSubmatchIndex(rest)
		}
		if m != nil && !bytes.EqualFold(rest[m[4]:m[5]], []byte("on")) { // an index may have no name
			h := head{Symbol: Symbol{Kind: sqlKind(rest[m[2]:m[3]]), StartLine: s.lineAt(start), Line: s.lineAt(start + m[4])}}
			h.Name = shorten(strings.NewReplacer(`"`, "", "`", "", "[", "", "]", "").Replace(string(rest[m[4]:m[5]])))
			h.EndLine = max(s.sqlEnd(h.StartLine, start, h.Kind), h.Line)
			if h.Kind == Module {
				packageEnd = s.text.starts[h.EndLine]
			} else {
				taken = s.text.starts[h.EndLine]
			}
			s.heads = append(s.heads, h)
		}
		for start < len(s.code) && s.code[start] != '\n' && s.code[start] != ';' {
			start++
		}
	}
}

func sqlKind(word []byte) Kind {
	switch word = bytes.ToLower(word); {
	case string(word) == "package":
		return Module
	case listed("function procedure proc trigger event aggregate macro", word):
		return Function
	}
	return Type
}

// sqlEnd finds the last line of the statement at an offset, on line first: that of a semicolon outside any body, or the one before
// the next statement that creates something.
func (s *skimmer) sqlEnd(first, start int, kind Kind) int {
	var quote string // the $tag$ that a body is open with
	// A routine may declare variables between its AS and its BEGIN, and a package ends with an END of its own.
	last, depth, declares := first, count(kind == Module), false
	for n := first; n <= s.text.count(); n++ {
		const maxLine = 2000
		from := max(start, s.text.starts[n-1])
		line := bytes.TrimSpace(s.code[from:min(from+maxLine, s.text.starts[n])])
		if len(line) == 0 {
			continue
		}
		word := bytes.ToLower(line[:min(wordEnd(line, 0), len("delimiter"))])
		isBeside := s.text.indent(n) <= s.text.indent(first) &&
			(depth == 0 && quote == "" || holdsAny(bytes.ToLower(line), "function", "proc", "trigger", "event", "package"))
		if n > first && (string(word) == "create" && isBeside || listed("go delimiter", word) || string(line) == "/") {
			break
		}
		last = n
		for m := sqlMarks().FindIndex(line); m != nil; m = sqlMarks().FindIndex(line) {
			mark := strings.ToLower(string(line[m[0]:m[1]]))
			line = line[m[1]:]
			switch {
			case mark == quote:
				quote, declares = "", false
			case quote != "" || kind == Type && mark != ";": // a column may be called begin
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
