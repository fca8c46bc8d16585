package github

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
)

// span is a range of bytes.
type span struct{ start, stop int }

// GitHub adds to CommonMark, and pairs backticks otherwise in a table's cells and after a bare address.
var (
	tableRule = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[-|:> \t]*(?:[|:][ \t]*-|-[ \t]*[|:])[-|: \t]*$`)
	})
	endsInAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)(?:://|www\\.)\\S*` ?$") })
)

// codeIn finds what GitHub surely shows as code.
func codeIn(text string) (code []span) {
	tables, footnotes := tableRule().MatchString(text), strings.Contains(text, "[^")
	var spans []span // of the block so far
	sure := true
	_ = ast.Walk(parser.New().ParseStringSource(text), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it never fails
		switch n := node.(type) {
		case *ast.CodeBlock:
			if entering && (n.CodeBlockKind != ast.CodeBlockKindIndented || !footnotes) { // a footnote goes on by indenting
				for _, line := range n.Value.Segments() {
					code = append(code, span{line.Start, line.Stop})
				}
			}
		case *ast.CodeSpan:
			if parts := n.Value.Indices(); entering && len(parts) > 0 {
				s := span{parts[0].Start, parts[len(parts)-1].Stop}
				spans = append(spans, s)
				before := text[strings.LastIndexByte(text[:s.start], '\n')+1 : s.start]
				if tables && strings.ContainsAny(text[s.start:s.stop], "|\n") || endsInAddress().MatchString(before) {
					sure = false
				}
			}
		case ast.BlockNode:
			if sure {
				code = append(code, spans...)
			}
			spans, sure = nil, true
		}
		return ast.WalkContinue, nil
	})
	return code
}
