// Package highlight tells which bytes of some code are keywords, strings, comments and so on, for showing it in colour.
//
// Its names may change in any release.
package highlight

import (
	"strings"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/lode/lode/chunker"
)

// Syntax is what a byte of code is part of, as far as colour tells.
type Syntax uint8

// The parts of code.
const (
	Plain Syntax = iota
	Keyword
	Comment
	String
	Constant // a number, or a word such as true
	FunctionName
	TypeName
	Key // of a setting, attribute or shell variable
)

// maxDepth bounds the walk of a syntax tree.
const maxDepth = 200

// Code tells the Syntax of each byte of src, which may be a fragment or
// broken. languageOrPath is a name such as a Markdown fence has, or a path.
// Rules for words and quotes go first, and a grammar, if there is one, corrects them.
func Code(languageOrPath string, src []byte) []Syntax {
	language, tree := chunker.ParseFragment(languageOrPath, src)
	parts := make([]Syntax, len(src))
	if rules := lexiconOf(language); rules != nil {
		rules.scan(src, chunker.Spans(languageOrPath, src), parts)
	}
	if tree != nil {
		defer tree.Close()
		h := highlighter{sitter.NewTreeCursor(tree.RootNode()), parts, tree.RootNode().HasError()}
		defer h.cursor.Close()
		h.children("", 0)
	}
	return parts
}

type highlighter struct {
	cursor *sitter.TreeCursor
	parts  []Syntax
	// A grammar that has lost its way takes the inside of an open comment or
	// string for code, and keywords for names. Then it only adds to the rules.
	broken bool
}

func (h *highlighter) children(parent string, depth int) {
	if depth == maxDepth || !h.cursor.GoToFirstChild() {
		return
	}
	for more := true; more; more = h.cursor.GoToNextSibling() {
		n := h.cursor.CurrentNode()
		kind := n.Type()
		end := min(int(n.EndByte()), len(h.parts))
		parts := h.parts[min(int(n.StartByte()), end):end]
		switch {
		case len(parts) == 0:
		case strings.HasSuffix(kind, "comment"):
			h.mark(parts, Comment)
		case isText(kind) && n.IsNamed():
			h.mark(parts, String)
			h.insertions(depth + 1)
		case n.ChildCount() > 0:
			h.children(kind, depth+1)
		case !n.IsNamed() && len(kind) > 1 && chunker.IsWordByte(kind[1]):
			if parts[0] != Constant && parts[0] != TypeName {
				h.mark(parts, Keyword)
			}
		default:
			h.mark(parts, h.leaf(kind, parent, parts[0]))
		}
	}
	h.cursor.GoToParent()
}

// insertions colours the code that a string holds.
func (h *highlighter) insertions(depth int) {
	if h.broken || depth >= maxDepth || !h.cursor.GoToFirstChild() {
		return
	}
	for more := true; more; more = h.cursor.GoToNextSibling() {
		if kind := h.cursor.CurrentNode().Type(); listed("interpolation template_substitution command_substitution expansion simple_expansion", kind) {
			h.children(kind, depth+1)
		}
	}
	h.cursor.GoToParent()
}

func (h *highlighter) mark(parts []Syntax, part Syntax) {
	if first := parts[0]; h.broken && (first == Comment || first == String || first == Keyword || part == Plain) {
		return
	}
	for i := range parts {
		parts[i] = part
	}
}

func isText(kind string) bool {
	return strings.HasSuffix(kind, "string") || strings.HasSuffix(kind, "string_literal") ||
		listed("char_literal character_literal rune_literal regex heredoc_body system_lib_string text_block sigil charlist", kind)
}

// leaf judges a name or a literal, which the rules took for guess.
func (h *highlighter) leaf(kind, parent string, guess Syntax) Syntax {
	switch {
	case listed("type_identifier primitive_type predefined_type void_type boolean_type constant", kind):
		return TypeName
	case listed("atom simple_symbol number integer float true false nil null none", kind):
		return Constant
	case parent == "command_name", parent == "decorator" && kind != "@":
		return FunctionName
	case kind == "variable_name", kind == "property_identifier" && listed("pair jsx_attribute", parent):
		return Key
	case kind == "word" && parent != "function_definition":
		return Plain
	case h.cursor.CurrentFieldName() != "name":
	case strings.HasPrefix(parent, "function") || strings.HasPrefix(parent, "method"):
		return FunctionName
	case strings.HasPrefix(parent, "class") || strings.HasPrefix(parent, "jsx") || strings.HasPrefix(parent, "interface"):
		return TypeName
	}
	if guess == String || guess == Comment {
		return Plain
	}
	return guess
}

// listed reports whether word is among the space-separated words of list.
func listed(list, word string) bool {
	for each := range strings.SplitSeq(list, " ") {
		if each == word {
			return word != ""
		}
	}
	return false
}
