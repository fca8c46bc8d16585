package chunker

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"
)

// head is a definition as words and brackets show it, without a grammar.
type head struct {
	Symbol
	bodyLine int // where its signature ends
}

func (s *skimmer) lineAt(offset int) int { return sort.SearchInts(s.text.starts, offset+1) }

// noteHead adds the function or type that a statement defines, if any, and returns its name.
func (s *skimmer) noteHead(st statement, keyword int, kind Kind, in scope) []byte {
	body := st.index('{', '=', arrowToken, ';')
	signature, hasBody := st[:body], st.at(body).kind == '{'
	at := -1
	switch {
	case kind == Function:
		at = s.functionName(signature, keyword)
	case kind == "" && s.functions == "":
		at, kind = s.declarator(signature, in), Function
		if s.macros != nil && !hasBody {
			kind = Prototype
		}
		if s.is(st[0], "typedef") || s.is(st.at(at-1), "new") {
			return nil
		}
		if at < 0 && s.macros == nil && in.typeName != nil && body > 1 && body < st.index('(', '=', ';') { // a property
			at, kind = body-1, Variable
		}
	case kind == Variable:
		at = keyword + 1
		for !s.endsAtLine && signature.at(at+1).kind == wordToken { // static mut A
			at++
		}
		if st.at(at+1).kind == memberToken || st.at(at+1).angled {
			return nil
		}
	case kind == "" || kind == scoping || s.is(st.at(keyword-1), "companion"):
	case s.is(st[0], "typedef") && hasBody:
		at, kind = body+1+st[body+1:].index(wordToken), Type
	case kind == Extension && s.keywordsOnly && !s.endsAtLine:
		at = s.implemented(signature, keyword)
	case hasBody || s.macros == nil && kind != Module:
		for at = keyword + 1; signature.at(at+1).kind == memberToken; {
			at += 2
		}
	}
	if st.at(at).kind != wordToken || s.is(st[at], "extends implements on") {
		return nil
	}
	first := at
	for kind != Function || s.functions == "" {
		first -= count(st.at(first-1).kind == '~')
		if st.at(first-1).kind != memberToken || st.at(first-2).kind != wordToken || bytes.Equal(s.word(st[first-2]), in.typeName) {
			break
		}
		first -= 2
	}
	if kind == record {
		kind = Type
	}
	h := s.addHead(st, first, at, kind)
	if receiver := st.at(keyword + 1); s.is(st[keyword], "func") && receiver.kind == '(' {
		typeName, _, _ := bytes.Cut(s.code[receiver.start:receiver.end-1], []byte("["))
		h.Name, h.Kind = string(typeName[wordStart(typeName, len(typeName)):])+"."+h.Name, Method
	}
	if s.indents && st[len(st)-1].kind == ':' {
		h.EndLine = max(h.EndLine, blockEnd(s.text, h.StartLine, h.Name))
	}
	return s.word(st[at])
}

// addHead notes a statement as the definition of the name from its token first to its token last.
func (s *skimmer) addHead(st statement, first, last int, kind Kind) *head {
	name := shorten(strings.Trim(string(s.code[st[first].start:st[last].end]), "`"))
	if first < last {
		name = dotted(name)
	}
	h := head{Symbol: Symbol{Name: name, Kind: kind, StartLine: s.lineAt(st[0].start), Line: s.lineAt(st[last].start)}}
	h.EndLine, h.bodyLine = s.lineAt(st[len(st)-1].end-1), max(h.Line, s.lineAt(st.at(st.index('{', '=')-1).start))
	s.heads = append(s.heads, h)
	return &s.heads[len(s.heads)-1]
}

// nameBefore finds the word before some parentheses, and before any type parameters.
func nameBefore(st statement, parentheses int) int {
	at := parentheses - 1
	for st.at(at).angled || st.at(at).kind == '[' {
		at--
	}
	return at
}

// functionName finds the name after a keyword, and after any receiver. A function such as init is named by the keyword.
func (s *skimmer) functionName(st statement, keyword int) int {
	for i := keyword + 1; i < len(st) && (st[i].angled || st[i].kind != ':'); i++ {
		if at := nameBefore(st, i); st[i].kind == '(' && !st[i].angled && st.at(at).kind == wordToken {
			if at > keyword || s.is(st[at], "init subscript constructor") {
				return at
			}
		}
	}
	if s.indents {
		return keyword + 1
	}
	return -1
}

// declarator finds the name of a function that no keyword announces. It has a type before it, or is a constructor.
func (s *skimmer) declarator(st statement, in scope) int {
	for i, t := range st {
		switch at := nameBefore(st, i); {
		case t.angled:
		case s.is(t, "operator") && s.macros != nil || s.isPointer(st, i):
			return -1
		case s.is(t, "get") && i+2 == len(st)-count(s.is(st[len(st)-1], "async")) && !s.directives: // Dart's getter
			return i + 1
		case t.kind != '(' || st.at(at).kind != wordToken:
		case s.is(st[at], needsOperand+" public protected static async override virtual Function else delegate base this"):
		case bytes.Equal(s.word(st[at]), in.typeName) || bytes.Equal(s.word(st[0]), in.typeName):
			return at
		case s.macros != nil && st.at(i+1).kind == '(':
		case st.at(at-1).kind == memberToken && at < 3 && s.macros == nil || s.is(st[0], "await return throw"):
			return -1
		case at > 0 && strings.IndexByte("w>*&?[(.~", st[at-1].kind) >= 0 && st.at(at-2+count(st[at-1].kind != '(')).kind != annotationToken:
			return at
		case s.macros != nil && i == len(st)-1 && !isMacroName(s.word(st[at])):
			return at
		}
	}
	return -1
}

// implemented finds the type in Rust's `impl<T> Trait for &a::Type<T> where`.
func (s *skimmer) implemented(st statement, keyword int) (at int) {
	at = -1
	for i := keyword + 1; i < len(st) && !s.is(st[i], "where"); i++ {
		if st[i].kind == wordToken && !st[i].angled {
			at = i
		}
	}
	return at
}

// recovered adds to the symbols that a grammar found the heads that it missed. If the grammar met errors, it may have
// misjudged names and ends too, so then heads take the place of what it made of their lines.
func recovered(symbols []Symbol, heads []head, misparsed bool) []Symbol {
	slices.SortStableFunc(symbols, func(a, b Symbol) int { return cmp.Compare(a.Line, b.Line) })
	var missed []Symbol
	for _, h := range heads {
		if h.Kind == Variable && !misparsed {
			continue
		}
		from := sort.Search(len(symbols), func(i int) bool { return symbols[i].Line >= h.StartLine })
		const near = 64 // bounds the work on a minified line
		same, found := symbols[from:min(from+near, len(symbols))], false
		for i := 0; i < len(same) && same[i].Line <= h.bodyLine; i++ {
			switch s := &same[i]; {
			case !found && (s.Line == h.Line && !misparsed || s.Base() == h.Base()):
				found = true
				if misparsed {
					s.correct(h, symbols[:from])
				}
			case misparsed && h.Kind != Macro && h.Kind != Variable && h.bodyLine < h.EndLine:
				s.Name = ""
			}
		}
		if !found {
			missed = append(missed, h.Symbol)
		}
	}
	return slices.DeleteFunc(append(symbols, missed...), func(s Symbol) bool { return s.Name == "" })
}

// correct gives a symbol the lines of its head. Annotations above stay, unless they reach into the symbols before.
func (s *Symbol) correct(h head, before []Symbol) {
	if len(before) > 0 && s.StartLine <= before[len(before)-1].Line {
		s.StartLine = h.StartLine
	}
	s.StartLine, s.EndLine = min(s.StartLine, h.StartLine), h.EndLine
	if h.Kind == Type || s.Kind == Type || h.Kind == Function && h.bodyLine < h.EndLine && s.Kind != Method {
		s.Kind = h.Kind
	}
}
