// Package chunker cuts a file into the pieces that search ranks, and finds the
// definitions in it. It uses tree-sitter where it has a grammar, on a source that
// is skimmed of its bodies; headings for prose; and a table of patterns for any other text.
//
// Its names may change in any release.
package chunker

import (
	"slices"
	"strings"
)

// File is what Parse makes of one file.
type File struct {
	Language string   // one of Languages
	Symbols  []Symbol // in order of position, outer before inner
	Chunks   []Chunk  // in order; together they hold every non-blank line once
}

// Chunk is a function, a type or a section, a part of a large one, or a few
// tiny ones. It holds whole lines, except that a very long line is cut.
type Chunk struct {
	StartLine, EndLine int // 1-based and inclusive
	Start, End         int // byte offsets, End exclusive
	Symbol             int // the index in File.Symbols of what it mainly holds, or -1
}

// Symbol is a definition.
type Symbol struct {
	Name      string // qualified with dots, as in Server.Close; headings with " > "
	Kind      Kind
	StartLine int // with its doc comment and annotations
	Line      int // where its name stands
	EndLine   int
	Depth     int // how many symbols enclose it
}

// IsFunction reports a function or a method.
func (s Symbol) IsFunction() bool { return s.Kind == Function || s.Kind == Method }

// Kind says what a Symbol defines.
type Kind string

// The kinds of symbol.
const (
	Function  Kind = "function"
	Method    Kind = "method"
	Type      Kind = "type"
	Module    Kind = "module"
	Variable  Kind = "variable"
	Macro     Kind = "macro"
	Extension Kind = "extension" // adds to a type that is defined elsewhere
	Prototype Kind = "prototype" // declares a function that is defined elsewhere
	Heading   Kind = "heading"
)

const headingSeparator = " > "

// Base is the symbol's own name, without what encloses it.
func (s Symbol) Base() string {
	separator := "."
	if s.Kind == Heading {
		separator = headingSeparator
	}
	if i := strings.LastIndex(s.Name, separator); i >= 0 && i+len(separator) < len(s.Name) {
		return s.Name[i+len(separator):]
	}
	return s.Name
}

// Is reports whether name is the symbol's name or the end of it. Parts may be
// joined as any language joins them: A.b, A::b, A#b.
func (s Symbol) Is(name string) bool {
	if name == s.Name || name == s.Base() {
		return true
	}
	name = dotted(name)
	return name == s.Name || strings.HasSuffix(s.Name, "."+name)
}

// Find returns the symbols called name; see Symbol.Is.
func (f File) Find(name string) []Symbol {
	return slices.DeleteFunc(slices.Clone(f.Symbols), func(s Symbol) bool { return !s.Is(name) })
}

// Parse chunks src, which should be UTF-8 with LF line ends. It accepts any
// bytes. The path only helps to tell the language.
func Parse(path string, src []byte) File {
	lang := detect(path, src)
	text := newLines(src)
	if lang == notebook {
		return parseNotebook(text)
	}
	symbols := lang.symbols(text)
	return File{Language: lang.name, Symbols: symbols, Chunks: partition(text, symbols)}
}

func (l *language) symbols(text *lines) []Symbol {
	if l.class == Prose {
		return nest(headings(text, l.headingMark), headingSeparator)
	}
	symbols := nest(l.definitions(&lines{hideMergeMarkers(text.src), text.starts}), ".")
	attachComments(text, symbols)
	return symbols
}

// definitions has the grammar parse what the skimmer leaves. Brackets, or else patterns, make up for what it misses.
func (l *language) definitions(text *lines) []Symbol {
	if l.hasScripts {
		script, code := scriptsOf(text)
		return append(script.definitions(code), matchPatterns(text, text, l.patterns)...)
	}
	src, heads := text.src, []head(nil)
	if l.skim != nil {
		s := newSkimmer(l, text)
		l.skim(s)
		s.out = append(s.out, '\n')
		src, heads = s.out, s.heads
	}
	symbols, hasErrors := l.syntax.definitions(text, src)
	if !hasErrors { // the grammar knows better which variables count
		extendVariables(symbols, heads)
		heads = slices.DeleteFunc(heads, func(h head) bool { return h.Kind == Variable })
	}
	if !hasErrors || len(l.patterns) == 0 {
		return recovered(symbols, heads, hasErrors)
	}
	for _, s := range matchPatterns(&lines{dialectOf(l).code(text.src), text.starts}, text, l.patterns) {
		heads = append(heads, head{s, s.Line})
	}
	return recovered(symbols, heads, false) // patterns know less than a grammar in trouble
}
