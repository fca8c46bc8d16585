package chunker

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
)

const maxSyntaxErrors = 1000

// SyntaxError is a place where a file does not parse.
type SyntaxError struct {
	Line    int // 1-based
	Message string
	// Doubtful is set if a grammar found it, as one may not know the newest syntax or a macro.
	Doubtful bool
}

// SyntaxErrors lists the errors of src, which is as for Parse. It reports false
// if the language has no grammar or the source is too much for it.
func SyntaxErrors(path string, src []byte) ([]SyntaxError, bool) {
	lang := detect(path, src)
	switch {
	case len(src) > maxParsedBytes:
		return nil, false
	case lang.syntax == goSyntax:
		return goErrors(src), true
	case strings.HasSuffix(strings.ToLower(path), ".json"):
		return jsonErrors(src)
	case lang.syntax == nil:
		return nil, false
	case lang.syntax.prepare != nil:
		src = lang.syntax.prepare(src)
	}
	tree := lang.syntax.parse(src)
	if tree == nil {
		return nil, false
	}
	defer tree.Close()
	return treeErrors(nil, tree.RootNode(), 0), true
}

func goErrors(src []byte) []SyntaxError {
	files := token.NewFileSet()
	_, err := parser.ParseFile(files, "", src, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	var found []SyntaxError
	for _, e := range list { // by offset, as //line comments change the numbers
		found = append(found, SyntaxError{Line: lineOf(src, e.Pos.Offset), Message: e.Msg})
	}
	return found
}

func jsonErrors(src []byte) ([]SyntaxError, bool) {
	err, invalid := errors.AsType[*json.SyntaxError](json.Unmarshal(src, new(json.RawMessage)))
	switch {
	case !invalid:
		return nil, true
	case err.Offset > 0 && src[err.Offset-1] == '/': // many settings files allow comments
		return nil, false
	}
	return []SyntaxError{{Line: lineOf(src, int(err.Offset)-1), Message: err.Error()}}, true
}

func lineOf(src []byte, offset int) int {
	return 1 + bytes.Count(src[:max(0, min(offset, len(src)-1))], []byte("\n"))
}

// treeErrors takes the innermost, as an ERROR node can span the whole file.
func treeErrors(found []SyntaxError, n *sitter.Node, depth int) []SyntaxError {
	if !n.HasError() || len(found) >= maxSyntaxErrors {
		return found
	}
	before := len(found)
	if depth < 4*maxTreeDepth {
		cursor := sitter.NewTreeCursor(n)
		defer cursor.Close()
		for more := cursor.GoToFirstChild(); more; more = cursor.GoToNextSibling() {
			found = treeErrors(found, cursor.CurrentNode(), depth+1)
		}
	}
	if len(found) > before {
		return found
	}
	message := "cannot be parsed from here"
	if n.IsMissing() {
		message = "missing " + n.Type()
	}
	return append(found, SyntaxError{Line: int(n.StartPoint().Row) + 1, Message: message, Doubtful: true})
}
