package chunker

import (
	"bytes"
	"fmt"
	"slices"
)

// bracketErrors reports each kind of bracket that does not pair. The lexer may misread a literal that is newer than it
// is, so the grammar must fail on the source too.
func bracketErrors(lang *language, src []byte) ([]SyntaxError, bool) {
	text := newLines(hideMergeMarkers(src))
	s := skimmer{text: text, code: dialectOf(lang).code(text.src)}
	if slices.Contains([]string{"c", "cpp", "csharp", "swift"}, lang.name) {
		s.preprocess(lang.name == "swift")
	}
	var found []SyntaxError
	for _, pair := range []string{"()", "[]", "{}"} {
		if surplus(s.code, pair) != 0 {
			found = append(found, unpaired(s.code, pair))
		}
	}
	if found == nil {
		return nil, true
	}
	tree := lang.syntax.parse(lang.syntax.prepared(src))
	if tree == nil {
		return nil, false
	}
	defer tree.Close()
	if !tree.RootNode().HasError() {
		return nil, true
	}
	return found, true
}

// unpaired finds the first closing bracket too many, or else the innermost one that stays open.
func unpaired(code []byte, pair string) SyntaxError {
	var open []int
	for at, c := range code {
		switch {
		case c == pair[0]:
			open = append(open, at)
		case c == pair[1] && len(open) == 0:
			return SyntaxError{lineOf(code, at), fmt.Sprintf("a '%c' too many, here or above", c)}
		case c == pair[1]:
			open = open[:len(open)-1]
		}
	}
	return SyntaxError{lineOf(code, open[len(open)-1]), fmt.Sprintf("a '%c' is never closed, here or below", pair[0])}
}

// surplus counts the opening brackets of a pair, less the closing ones.
func surplus(text []byte, pair string) int {
	return bytes.Count(text, []byte(pair[:1])) - bytes.Count(text, []byte(pair[1:]))
}
