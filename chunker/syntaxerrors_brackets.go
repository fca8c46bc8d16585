package chunker

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
)

// bracketErrors reports a kind of bracket that does not pair, in a source that the grammar fails on. A grammar that
// is lost can mistake a string for code. So the count must be the same with strings and comments as without, or
// else no sign of one may be left.
func bracketErrors(lang *language, src []byte) ([]SyntaxError, bool) {
	code := bytes.Clone(lang.syntax.prepared(src))
	if lang.syntax == javascriptSyntax || lang.syntax == tsxSyntax {
		code = bytes.ReplaceAll(code, []byte("&"), []byte("|")) // or the grammar takes the JSX text after it for code
	}
	tree := lang.syntax.parse(code)
	if tree == nil {
		return nil, false
	}
	defer tree.Close()
	if !tree.RootNode().HasError() {
		return nil, true
	}
	blankText(code, tree.RootNode(), 0)
	if slices.Contains([]string{"c", "cpp", "csharp", "swift"}, lang.name) && !blankDirectives(code) {
		return nil, false
	}
	var found []SyntaxError
	for _, pair := range []string{"()", "[]", "{}"} {
		uneven := surplus(code, pair)
		if uneven != 0 && (uneven == surplus(src, pair) || !misreadsText(code)) {
			found = append(found, unpaired(code, pair))
		}
	}
	return found, true
}

// misreadsText reports quotes or comment marks that the grammar took for code.
func misreadsText(code []byte) bool {
	return bytes.ContainsAny(code, "\"'`\\") || bytes.Contains(code, []byte("//")) || bytes.Contains(code, []byte("/*"))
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

// isText reports a type of node whose brackets and fences are no syntax.
func isText(nodeType string) bool {
	parts := strings.Fields("string str_ comment char regex text heredoc nowdoc sigil symbol quoted_ subshell uninterpreted")
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(nodeType, part) })
}

func blankText(code []byte, n *sitter.Node, depth int) {
	if n.IsNamed() && isText(n.Type()) {
		blank(code[min(int(n.StartByte()), len(code)):min(int(n.EndByte()), len(code))])
		return
	}
	if depth < 20*maxTreeDepth {
		cursor := sitter.NewTreeCursor(n)
		defer cursor.Close()
		for more := cursor.GoToFirstChild(); more; more = cursor.GoToNextSibling() {
			blankText(code, cursor.CurrentNode(), depth+1)
		}
	}
}

// blankDirectives leaves out macros' definitions. It reports false if a branch of a conditional is uneven by itself,
// and another follows: which brackets count then depends on the build.
func blankDirectives(code []byte) bool {
	var branches [][2]int // the depth, in parentheses and in braces, at which each open conditional began
	depth, continued := [2]int{}, false
	for line := range bytes.Lines(code) {
		text := bytes.TrimSpace(line)
		directive, isDirective := bytes.CutPrefix(text, []byte("#"))
		is := func(word string) bool {
			return isDirective && bytes.HasPrefix(bytes.TrimSpace(directive), []byte(word))
		}
		switch last := len(branches) - 1; {
		case continued || is("define") || is("pragma") || is("error") || is("warning") || is("region"):
			continued = bytes.HasSuffix(text, []byte(`\`))
			blank(line)
		case is("if"):
			branches = append(branches, depth)
		case last >= 0 && is("el") && depth != branches[last]:
			return false
		case last >= 0 && is("endif"):
			branches = branches[:last]
		default:
			depth = [2]int{depth[0] + surplus(line, "()"), depth[1] + surplus(line, "{}")}
		}
	}
	return !bytes.Contains(code, []byte("#if 0"))
}

// surplus counts the opening brackets of a pair, less the closing ones.
func surplus(text []byte, pair string) int {
	return bytes.Count(text, []byte(pair[:1])) - bytes.Count(text, []byte(pair[1:]))
}

// InText reports whether an offset lies within a string or a comment, as far as the file's grammar tells.
func InText(path string, src []byte, offset int) bool {
	lang := detect(path, src)
	if lang.syntax == nil {
		return false
	}
	tree := lang.syntax.parse(lang.syntax.prepared(src))
	if tree == nil {
		return false
	}
	defer tree.Close()
	at := sitter.Point{Row: uint32(lineOf(src, offset) - 1), Column: uint32(offset - 1 - bytes.LastIndexByte(src[:offset], '\n'))}
	for n := tree.RootNode().NamedDescendantForPointRange(at, at); n != nil; n = n.Parent() {
		if isText(n.Type()) && int(n.StartByte()) < offset {
			return true
		}
	}
	return false
}
