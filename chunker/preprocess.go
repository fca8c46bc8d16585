package chunker

import (
	"bytes"
	"strings"
)

// preprocess blanks the directives of C and its kin, and notes each #define. Both branches of a conditional stay.
func (s *skimmer) preprocess(isSwift bool) {
	var open []conditional
	for n := 1; n <= s.text.count(); n++ {
		line, ok := bytes.CutPrefix(bytes.TrimLeft(s.line(n), " \t"), []byte("#"))
		if !ok {
			continue
		}
		line = bytes.TrimSpace(line)
		first, name, rest := n, string(line[:wordEnd(line, 0)]), bytes.TrimSpace(line[wordEnd(line, 0):])
		if isSwift { // its branches hold whole declarations, and any other # begins a macro
			if listed("if elseif else endif", []byte(name)) {
				blank(s.line(n))
			}
			continue
		}
		for n < s.text.count() && bytes.HasSuffix(s.text.trimmed(n), []byte(`\`)) {
			n++
		}
		start, end := s.text.starts[first-1], s.text.starts[n]
		switch macro, last := rest[:wordEnd(rest, 0)], len(open)-1; {
		case strings.HasPrefix(name, "if") && len(open) < maxTreeDepth:
			open = append(open, conditional{start: end, dead: string(rest) == "0" || string(rest) == "false"})
		case last >= 0 && (name == "endif" || strings.HasPrefix(name, "el")):
			open[last].endBranch(s.code[open[last].start:start])
			open[last].start, open = end, open[:last+count(name != "endif")]
		case name == "define" && len(macro) > 0 && len(macro) < len(rest): // one without a value is mostly an include guard
			s.heads = append(s.heads, head{Symbol{Name: shorten(string(macro)), Kind: Macro, StartLine: first, Line: first, EndLine: n}, first})
		}
		blank(s.code[start:end])
	}
}

// conditional is an #if that is still open.
type conditional struct {
	start    int    // of the current branch
	dead     bool   // the current branch is never compiled
	previous []byte // the last branch that stayed
}

// endBranch deals with branches that are only a part of something, such as a signature or an opening brace, and so
// cannot stand in a row. The last of those that are alike stays, and one before it keeps what it declares.
func (c *conditional) endBranch(branch []byte) {
	previous := bytes.TrimSpace(c.previous)
	braces, parentheses := surplus(previous, "{}"), surplus(previous, "()")
	switch {
	case c.dead:
		blank(branch)
	case braces == 0 && parentheses == 0 && (len(previous) == 0 || bytes.ContainsAny(previous, ";}")):
		c.previous = branch
	case braces != surplus(branch, "{}") || parentheses != surplus(branch, "()") || len(bytes.TrimSpace(branch)) == 0:
		blank(branch)
	default:
		kept := 0
		for at, open := 0, 0; at < len(previous) && open >= 0 && braces > 0; at++ {
			if previous[at] == '{' && open == 0 {
				kept = at
			}
			open += int(bracketSteps[previous[at]])
		}
		blank(previous[kept:])
		if kept > 0 {
			previous[kept] = ';'
		}
		c.previous = branch
	}
	c.dead = false
}
