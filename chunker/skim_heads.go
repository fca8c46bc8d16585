package chunker

import (
	"bytes"
	"slices"
	"sort"
	"strings"
)

func (s *skimmer) lineAt(offset int) int { return sort.SearchInts(s.text.starts, offset+1) }

// noteHead adds what a statement defines, if anything, to the heads. It returns the name without qualifiers.
func (s *skimmer) noteHead(st statement, keyword int, kind Kind, in scope) []byte {
	at, kind := s.nameOf(st, keyword, kind, in)
	if st.at(at).kind != wordToken || s.is(st[at], "extends implements on") {
		return nil
	}
	first := at
	if s.functions == "" || kind != Function {
		first -= count(st.at(at-1).kind == '~' || s.is(st.at(at-1), "operator"))
		for st.at(first-1).kind == memberToken && st.at(first-2).kind == wordToken && !in.isOf(s.word(st[first-2])) {
			first -= 2
		}
	}
	h := s.addHead(st, first, at, kind)
	if receiver := st.at(keyword + 1); s.is(st[keyword], "func") && receiver.kind == '(' {
		typeName, _, _ := bytes.Cut(s.code[receiver.start:max(receiver.end-1, receiver.start)], []byte("["))
		h.Name, h.Kind = string(typeName[wordStart(typeName, len(typeName)):])+"."+h.Name, Method
	}
	if s.indents && (st[len(st)-1].kind == ':' || s.is(st[len(st)-1], "with")) {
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
	h.EndLine = s.lineAt(st[len(st)-1].end - 1)
	h.bodyLine = max(h.Line, s.lineAt(st.at(st.index('{', '=')-1).start))
	s.heads = append(s.heads, h)
	return &s.heads[len(s.heads)-1]
}

// nameOf finds the token that names what a statement defines, or returns -1.
func (s *skimmer) nameOf(st statement, keyword int, kind Kind, in scope) (int, Kind) {
	body := st.index('{', '=', arrowToken, ';')
	signature, hasBody, at := st[:body], st.at(body).kind == '{', keyword+1
	if kind == record {
		kind = Type
	}
	switch {
	case s.is(st[0], "typedef") && hasBody:
		return body + st[body:].index(wordToken), Type
	case s.is(st[0], "typedef") && st.at(body).kind != '=' || s.is(st.at(keyword-1), "companion") || kind == scoping:
	case kind == "" && s.functions == "":
		return s.unannounced(st, body, in)
	case kind == Function:
		return s.functionName(signature, keyword), kind
	case kind == Variable:
		for !s.endsAtLine && signature.at(at+1).kind == wordToken { // static mut A
			at++
		}
		if next := st.at(at + 1); next.kind != memberToken && !next.angled {
			return at, kind
		}
		if colon := signature.index(':'); colon < len(signature) { // the name follows a receiver
			return colon - 1, kind
		}
	case s.is(st[keyword], "impl"):
		return s.implemented(signature, keyword), kind
	case kind != "" && (hasBody || !s.isC && kind != Module):
		for s.is(st.at(at), "type const") && st.at(at+1).kind == wordToken && s.untyped { // Dart's extension type
			at, kind = at+1, Type
		}
		for signature.at(at+1).kind == memberToken {
			at += 2
		}
		return at, kind
	}
	return -1, ""
}

// unannounced is nameOf for a statement without a keyword, whose signature ends at the token body.
func (s *skimmer) unannounced(st statement, body int, in scope) (int, Kind) {
	at, hasBody := s.declarator(st[:body], in), st.at(body).kind == '{'
	switch {
	case at >= 0 && s.isC && !hasBody:
		return at, Prototype
	case at >= 0 && slices.ContainsFunc(st[:at], func(t token) bool { return s.is(t, "delegate") && s.directives && !s.isC }):
		return at, Type
	case at >= 0:
		return at, Function
	case !s.isC && body > 1 && body < st.index(';') && st.at(body-1).kind == wordToken && st.at(body-2).kind != '(':
		return body - 1, Variable
	}
	return -1, ""
}

// nameBefore finds the word before some parentheses, and before any type parameters. For another token it returns -1.
func nameBefore(st statement, parentheses int) int {
	if t := st.at(parentheses); t.kind != '(' || t.angled {
		return -1
	}
	at := parentheses - 1
	for st.at(at).angled || st.at(at).kind == '[' {
		at--
	}
	if st.at(at).kind != wordToken {
		return -1
	}
	return at
}

// functionName finds the name after a keyword, and after any receiver. A function such as init is named by the keyword.
func (s *skimmer) functionName(st statement, keyword int) int {
	for i := range st[:st.index(':')] {
		if at := nameBefore(st, i); at > keyword || at == keyword && s.is(st[at], "init subscript constructor") {
			return at
		}
	}
	if s.indents { // Scala's need no parameters
		return keyword + 1
	}
	return -1
}

// declarator finds the name of a function in a signature. It has a type before it, or is a constructor.
func (s *skimmer) declarator(st statement, in scope) int {
	const modifiers = " public protected static async override virtual Function delegate base this"
	if s.is(st.at(0), "await return throw else") {
		return -1
	}
	for i, t := range st {
		at := nameBefore(st, i)
		switch before := st.at(at - 1); {
		case s.is(t, "operator") && nameBefore(st, i+2) == i+1:
			return i + 1
		case s.isC && (s.is(t, "operator") || s.isPointer(st, i)):
			return -1 // only the grammar can name these
		case s.untyped && s.is(t, "get") && st.at(i+1).kind == wordToken:
			return i + 1
		case at < 0 || s.is(st[at], needsOperand+modifiers):
		case in.isOf(s.word(st[at])) || in.isOf(s.word(st[0])):
			return at
		case s.is(before, "new") || before.kind == memberToken && at < 3 && !s.isC:
			return -1
		case strings.IndexByte("w>*&?[(.~", before.kind) >= 0 && (before.kind != '(' || st.at(at-2).kind != annotationToken):
			return at
		case i == len(st)-1 && (s.untyped && st.index('(') == i && !in.isEnum || s.isC && !isMacroName(s.word(st[at]))):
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
