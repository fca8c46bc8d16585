package chunker

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"
)

const (
	maxParsedBytes = 1 << 20 // a tree takes some forty times its source
	maxTreeDepth   = 48
	// Past a time that is some twenty times the usual, patterns take over.
	parseMicros, parseMicrosPerByte = 1_000_000, 4
)

// syntax says where a grammar keeps its definitions. Crossing into C costs
// more than parsing does, so the walk enters only the nodes named here.
type syntax struct {
	grammar func() *sitter.Language
	defs    map[string]definer
	within  string // types of node that may hold definitions
	leads   string // types of node that belong to the definition after them
	wraps   string // types of node that belong to the definition inside them
	// closures makes the walk enter long functions too, for languages in which
	// whole modules live in one.
	closures bool
	// prepare may take out what the grammar's scanner cannot bear.
	prepare func(src []byte) []byte
	// hazard reports a source that the grammar cannot safely be given.
	hazard func(src []byte) bool

	once    sync.Once
	roles   []role // by grammar symbol
	parsers sync.Pool
}

// definer tells whether a node is a definition, and of what.
type definer func(n node) (name node, kind Kind)

type role struct {
	define               definer
	within, leads, wraps bool
}

func (s *syntax) load() {
	grammar := s.grammar()
	within, leads, wraps := strings.Fields(s.within+" "+s.wraps), strings.Fields(s.leads), strings.Fields(s.wraps)
	s.roles = make([]role, grammar.SymbolCount())
	for i := range s.roles {
		if symbol := sitter.Symbol(i); grammar.SymbolType(symbol) == sitter.SymbolTypeRegular {
			name := grammar.SymbolName(symbol)
			s.roles[i] = role{s.defs[name], slices.Contains(within, name), slices.Contains(leads, name), slices.Contains(wraps, name)}
		}
	}
	s.parsers.New = func() any {
		parser := sitter.NewParser()
		parser.SetLanguage(grammar)
		return parser
	}
}

// parse returns a tree for the caller to close, or nil.
func (s *syntax) parse(src []byte) *sitter.Tree { return s.parseWithin(parseMicros, src) }

func (s *syntax) parseWithin(micros int, src []byte) *sitter.Tree {
	s.once.Do(s.load)
	if len(src) > maxParsedBytes || isTooCostly(src) || s.hazard != nil && s.hazard(src) {
		return nil
	}
	parser := s.parsers.Get().(*sitter.Parser)
	defer s.parsers.Put(parser)
	parser.SetOperationLimit(micros + parseMicrosPerByte*len(src))
	// A cancelled context can leave the parser cancelled for good.
	tree, err := parser.ParseCtx(context.Background(), nil, src)
	if err != nil {
		parser.Reset() // or it would take the next file for the rest of this one
		return nil
	}
	return tree
}

// ParseFragment parses code that is about to be shown, and may be incomplete. languageOrPath is a name such as a
// Markdown fence has, or a path. It returns one of Languages, and a tree whose offsets are those of src, for the
// caller to close. The tree is nil if there is no grammar, or if parsing would keep a reader waiting.
func ParseFragment(languageOrPath string, src []byte) (string, *sitter.Tree) {
	const maxBytes, micros = 128 << 10, 100_000
	lang := languageFor(languageOrPath, src)
	if lang.syntax == nil || len(src) > maxBytes {
		return lang.name, nil
	}
	prepared := lang.syntax.prepared(src)
	if len(prepared) != len(src) || lang.name == "php" && !bytes.Contains(src, []byte("<?")) {
		return lang.name, nil
	}
	return lang.name, lang.syntax.parseWithin(micros, prepared)
}

func (s *syntax) prepared(src []byte) []byte {
	src = hideMergeMarkers(src)
	if s.prepare != nil {
		return s.prepare(src)
	}
	return src
}

// definitions parses src, which has the lines of text. Without a tree, it gives no symbols and reports errors.
func (s *syntax) definitions(text *lines, src []byte) (symbols []Symbol, hasErrors bool) {
	if s == nil {
		return nil, true
	}
	src = s.prepared(src)
	tree := s.parse(src)
	if tree == nil {
		return nil, true
	}
	defer tree.Close()
	w := walker{syntax: s, text: text, src: src, cursor: sitter.NewTreeCursor(tree.RootNode())}
	defer w.cursor.Close()
	w.children(place{})
	return w.symbols, tree.RootNode().HasError()
}

type walker struct {
	*syntax
	text    *lines
	src     []byte
	cursor  *sitter.TreeCursor
	symbols []Symbol
}

// place is what the walk knows of the nodes above.
type place struct {
	depth      int
	lead       int // the line on which the next definition begins, if earlier than its node
	inFunction bool
	inValue    bool // of a variable outside functions, whose members count even if they share a line
}

func (w *walker) children(at place) {
	if at.depth == maxTreeDepth || !w.cursor.GoToFirstChild() {
		return
	}
	at.depth++
	inherited, lead := at.lead, 0
	for more := true; more; more = w.cursor.GoToNextSibling() {
		n := node{w.cursor.CurrentNode(), w.src}
		r := role{within: true} // an ERROR node, whose symbol is out of range
		if symbol := int(n.Symbol()); symbol < len(w.roles) {
			r = w.roles[symbol]
		}
		switch {
		case r.leads && strings.HasPrefix(n.text(), "@moduledoc"): // Elixir's, which is about what encloses it
			lead = 0
		case r.leads && lead == 0:
			lead, _ = w.lineRange(n)
		case r.leads:
		case r.define != nil || r.within:
			at.lead = lead
			if inherited != 0 {
				at.lead = inherited
			}
			found := len(w.symbols)
			w.visit(n, r, at)
			lead = 0
			if len(w.symbols) > found {
				inherited = 0
			}
		default:
			lead = 0
		}
	}
	w.cursor.GoToParent()
}

func (w *walker) visit(n node, r role, at place) {
	first, last := w.lineRange(n)
	start := first
	if at.lead != 0 {
		start = at.lead
	}
	at.lead = 0
	if r.wraps {
		at.lead = start
	}
	var name node
	var kind Kind
	if r.define != nil {
		name, kind = r.define(n)
	}
	isLong := first <= last && w.text.size(first, last) > maxChunkBytes
	if !name.ok() || kind == Variable && at.inFunction {
		isOpen := !at.inFunction && (r.define == nil || !isLong) // a long line is minified
		if r.within && (first < last || r.wraps || at.inValue || isOpen) {
			at.inFunction, at.inValue = at.inFunction || kind == Function, at.inValue && kind != Function
			w.children(at)
		}
		return
	}
	line, _ := w.lineRange(name)
	s := symbolFor(n, name, kind)
	s.StartLine, s.Line, s.EndLine = start, min(max(line, first), last), last
	if s.Name != "" && first <= last && !w.repeats(s) {
		w.symbols = append(w.symbols, s)
	}
	switch kind {
	case alias:
		if tag, _ := withBody(Type)(n.field("type")); tag.text() != "" && tag.text() != s.Name && first <= last {
			line, _ = w.lineRange(tag)
			s.Name, s.Line = shorten(tag.text()), min(max(line, first), last)
			w.symbols = append(w.symbols, s)
		}
	case Type, Module, Extension:
		w.children(place{depth: at.depth})
	case Function, Variable:
		if w.closures && (first < last && isLong || kind == Variable && (first < last || !isLong)) {
			w.children(place{depth: at.depth, inFunction: true, inValue: kind == Variable && !isLong})
		}
	}
}

// repeats spots the second name in `app.listen = function listen() {`.
func (w *walker) repeats(s Symbol) bool {
	if len(w.symbols) == 0 {
		return false
	}
	last := w.symbols[len(w.symbols)-1]
	return last.Kind == s.Kind && last.Line == s.Line && last.EndLine == s.EndLine && s.Line < s.EndLine
}

// lineRange leaves out the blank space that some grammars count to a node.
func (w *walker) lineRange(n node) (first, last int) {
	start, end := int(n.StartByte()), min(int(n.EndByte()), len(w.src))
	first, last = int(n.StartPoint().Row)+1, int(n.EndPoint().Row)+1
	for ; start < end && w.src[start] <= ' '; start++ {
		if w.src[start] == '\n' {
			first++
		}
	}
	for ; start < end && w.src[end-1] <= ' '; end-- {
		if w.src[end-1] == '\n' {
			last--
		}
	}
	return first, min(last, w.text.count())
}

func symbolFor(n, name node, kind Kind) Symbol {
	text := shorten(strings.Trim(name.text(), "'\"` \t\n"))
	if strings.HasPrefix(name.text(), "`") && kind != testCase { // Kotlin's, which may be a sentence
		return Symbol{Name: text, Kind: kind}
	}
	if name.is("operator_cast") {
		text, _, _ = strings.Cut(text, "(")
	}
	switch kind {
	case testCase: // quotes of another kind belong to the title
		title := strings.TrimSpace(name.text())
		if strings.IndexAny(title, "'\"`") == 0 {
			title = strings.Trim(title, title[:1])
		}
		return Symbol{Name: strings.Join(strings.Fields(shorten(title)), " "), Kind: Function}
	case alias:
		kind = Type
	case Method: // only Go names the type beside the method
		text = shorten(n.field("receiver").child("parameter_declaration").field("type").text()) + "." + text
	}
	text = dotted(text)
	for _, noise := range []string{"this.", "self.", "module.exports.", "exports."} {
		text = strings.TrimPrefix(text, noise)
	}
	return Symbol{Name: strings.Replace(text, ".prototype.", ".", 1), Kind: kind}
}
