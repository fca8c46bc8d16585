package chunker

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textsize"
)

const (
	maxNameBytes = 120
	maxDepth     = 12
)

// nest orders symbols, qualifies each name with those around it, and clips
// ranges so that any two are disjoint or one holds the other.
func nest(symbols []Symbol, separator string) []Symbol {
	slices.SortStableFunc(symbols, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.StartLine, b.StartLine), count(isTagOf(a, b))-count(isTagOf(b, a)))
	})
	var open []Symbol
	nested := symbols[:0]
	for _, s := range symbols {
		// One that begins on the last line of another is its neighbour, as in `a = 1; b = 2`.
		for len(open) > 0 && !encloses(open[len(open)-1], s) {
			open = open[:len(open)-1]
		}
		if len(open) == maxDepth {
			continue
		}
		s.Depth = len(open)
		if s.Depth > 0 {
			parent := open[s.Depth-1]
			s.Name = parent.Name + separator + s.Name
			s.EndLine = min(s.EndLine, parent.EndLine)
			s.Line = min(s.Line, s.EndLine)
			if s.Kind == Function && (parent.Kind == Type || parent.Kind == Extension) {
				s.Kind = Method
			}
		}
		open = append(open, s)
		nested = append(nested, s)
	}
	return nested
}

// isTagOf reports the two names of `typedef struct tag { ... } name`. They are neighbours, and name comes first.
func isTagOf(tag, name Symbol) bool {
	return tag.Kind == Type && name.Kind == Type && tag.Line < name.Line && name.Line == name.EndLine && tag.EndLine == name.EndLine &&
		tag.StartLine == name.StartLine
}

func encloses(outer, inner Symbol) bool {
	if inner.StartLine != outer.EndLine {
		return inner.StartLine < outer.EndLine && !isTagOf(inner, outer)
	}
	if inner.EndLine > outer.EndLine || inner.Kind == Variable && outer.Kind == Variable {
		return false
	}
	return outer.StartLine < outer.EndLine || isContainer(outer.Kind) && !isContainer(inner.Kind) && inner.Kind != Macro
}

func isContainer(k Kind) bool { return k == Type || k == Extension || k == Module }

// attachComments extends each symbol over the comments and annotations
// directly above it.
func attachComments(text *lines, symbols []Symbol) {
	var taken [maxDepth + 1]int // for each depth, the last line that is taken
	for i := range symbols {
		s := &symbols[i]
		s.StartLine = commentStart(text, s.StartLine, taken[s.Depth])
		taken[s.Depth], taken[s.Depth+1] = s.EndLine, s.Line
	}
}

func commentStart(text *lines, start, lastTaken int) int {
	if start-2 > lastTaken && text.blank(start-1) && bytes.HasSuffix(text.trimmed(start-2), []byte("*/")) {
		// Some styles leave a line below a doc comment. One at the top of the file is a licence.
		if opening := commentStart(text, start-1, lastTaken); opening > 1 && hasAnyPrefix(text.trimmed(opening), "/**") {
			return opening
		}
	}
	for start-1 > lastTaken {
		above := text.trimmed(start - 1)
		switch {
		case bytes.HasSuffix(above, []byte("*/")):
			opening := start - 1
			for opening > lastTaken && !bytes.Contains(text.line(opening), []byte("/*")) {
				opening--
			}
			if opening == lastTaken || !isComment(text.trimmed(opening)) {
				return start
			}
			start = opening
		case isComment(above) || hasAnyPrefix(above, "@") && !hasAnyPrefix(above, "@moduledoc") && above[len(above)-1] != ';':
			start--
		default:
			return start
		}
	}
	return start
}

// dotted writes a name as Symbol.Name does: parts joined by dots, without type
// arguments, pointers or receivers' brackets.
func dotted(name string) string {
	if !strings.ContainsAny(name, ":#<[(*&\\- \t\n") {
		return name
	}
	if before, operator, ok := strings.Cut(name, "operator"); ok && (before == "" || strings.HasSuffix(before, ":") || strings.HasSuffix(before, ".")) {
		words := strings.Join(strings.Fields(operator), " ")
		if wordEnd([]byte(words), 0) > 0 && operator[0] <= ' ' {
			words = " " + words
		}
		return dotted(before) + "operator" + words
	}
	var b strings.Builder
	depth := 0
	for _, r := range strings.NewReplacer("::", ".", "->", ".").Replace(name) {
		switch {
		case r == '<' || r == '[':
			depth++
		case r == '>' || r == ']':
			depth--
		case depth > 0 || strings.ContainsRune("()*& \t\n", r):
		case r == ':' || r == '\\' || r == '#' && b.Len() > 0:
			b.WriteByte('.')
		default:
			b.WriteRune(r)
		}
	}
	if depth != 0 || b.Len() == 0 || strings.HasPrefix(name, "[") || strings.HasPrefix(name, "<") {
		return name // an operator, such as << or []=
	}
	return strings.TrimPrefix(b.String(), ".")
}

// shorten bounds a name, without cutting a character.
func shorten(name string) string {
	if len(name) <= maxNameBytes {
		return name
	}
	return textsize.Head(name, maxNameBytes)
}
