package chunker

import (
	"bytes"
	"slices"
	"strings"
)

// preprocess blanks the directives of C and its kin, and notes each #define. Both branches of a conditional stay.
func (s *skimmer) preprocess() {
	var open []conditional
	for n := 1; n <= s.text.count(); n++ {
		line, ok := bytes.CutPrefix(bytes.TrimLeft(s.line(n), " \t"), []byte("#"))
		if !ok {
			continue
		}
		line = bytes.TrimSpace(line)
		first, name, rest := n, string(line[:wordEnd(line, 0)]), bytes.TrimSpace(line[wordEnd(line, 0):])
		for n < s.text.count() && bytes.HasSuffix(s.text.trimmed(n), []byte(`\`)) {
			n++
		}
		start, end := s.text.starts[first-1], s.text.starts[n]
		switch macro, last := rest[:wordEnd(rest, 0)], len(open)-1; {
		case strings.HasPrefix(name, "if") && len(open) < maxTreeDepth:
			open = append(open, conditional{start: end, dead: string(rest) == "0" || string(rest) == "false"})
		case last >= 0 && (name == "endif" || strings.HasPrefix(name, "el")):
			open[last].endBranch(s.code[open[last].start:start])
			open[last].start, open = end, open[:last+count(name != "endif")]
		case name == "define" && len(macro) > 0 && len(macro) < len(rest): // one without a value is mostly an include guard
			s.heads = append(s.heads, head{Symbol{Name: shorten(string(macro)), Kind: Macro, StartLine: first, Line: first, EndLine: n}, first})
		}
		blank(s.code[start:end])
	}
}

// conditional is an #if that is still open.
type conditional struct {
	start    int    // of the current branch
	dead     bool   // the current branch is never compiled
	previous []byte // the last branch that stayed
}

// endBranch deals with branches that are only a part of something, such as a signature or an opening brace, and so
// cannot stand in a row. The last of those that are alike stays, and one before it keeps what it declares.
func (c *conditional) endBranch(branch []byte) {
	previous := bytes.TrimSpace(c.previous)
	braces, parentheses := surplus(previous, "{}"), surplus(previous, "()")
	switch {
	case c.dead:
		blank(branch)
	case braces == 0 && parentheses == 0 && (len(previous) == 0 || bytes.ContainsAny(previous, ";}")):
		c.previous = branch
	case braces != surplus(branch, "{}") || parentheses != surplus(branch, "()") || len(bytes.TrimSpace(branch)) == 0:
		blank(branch)
	default:
		kept := 0
		for at, open := 0, 0; at < len(previous) && open >= 0 && braces > 0; at++ {
			if previous[at] == '{' && open == 0 {
				kept = at
			}
			open += int(bracketSteps[previous[at]])
		}
		blank(previous[kept:])
		if kept > 0 {
			previous[kept] = ';'
		}
		c.previous = branch
	}
	c.dead = false
}

// isMacroName reports a word in capitals, or one that the compiler reserves.
func isMacroName(word []byte) bool {
	capitals := len(word) > 2 && word[0] >= 'A' && IsWordByte(word[0]) && !slices.ContainsFunc(word, func(b byte) bool { return b >= 'a' })
	return capitals || listed("__attribute__ __attribute __declspec __asm__ __asm __extension__ alignas _Alignas", word)
}

// isMacro reports a word that is named like a macro, or is given a number where a parameter would stand.
func (s *skimmer) isMacro(st statement, i int, in scope) bool {
	t, next := st[i], st.at(i+1)
	if t.kind != wordToken || t.angled || st.at(i-1).kind == memberToken || next.kind == memberToken || next.kind == '<' {
		return false
	}
	isNumbered := next.kind == '(' && next.end-next.start > 2 && s.code[next.start+1] >= '0' && s.code[next.start+1] <= '9'
	isReserved := next.kind == wordToken && hasAnyPrefix(s.word(t), "__")
	return isNumbered || isReserved || isMacroName(s.word(t)) && !bytes.Equal(s.word(t), in.typeName)
}

// hideCMacros takes out the macros that stand for attributes or whole declarations, as in `API(1) class SEALED A`.
// A grammar takes them for types or functions, and then misreads all that follows.
func hideCMacros(s *skimmer, st statement, in scope) (done bool) {
	signature := st[:st.index('{', '=', ';')]
	hasBody := st.at(len(signature)).kind == '{'
	signature = signature[:signature.index(':', ',', operatorToken)]
	name := s.declaredName(signature, hasBody, in)
	if name < 0 || !hasBody && (st.index(';', '=') == len(st) || name == 0 && !bytes.Equal(s.word(st[0]), in.typeName)) {
		return !hasBody
	}
	if text := s.word(st[name]); st[name].kind == '(' { // (WINAPI *name)
		blank(text[1 : 1+wordEnd(text[1:], 0)*count(bytes.Contains(text, []byte(" *")))])
	}
	isFunction := signature.at(name+1).kind == '(' || signature[name].kind == '(' || s.is(signature[name], "operator")
	needsType := !s.is(st[name], "operator") && !bytes.Equal(s.word(st[name]), in.typeName) && !slices.ContainsFunc(signature[:name], func(t token) bool {
		return t.kind == wordToken && !t.angled && !isMacroName(s.word(t)) && !hasAnyPrefix(s.word(t), "__") && !s.is(t, cModifiers)
	})
	for i := len(signature) - 1; i >= 0; i-- {
		if i == name || !s.isMacro(signature, i, in) {
			continue
		}
		// The last one before the name may be the type, or the tag of one.
		isType := s.is(signature.at(i-1), cTagged) && (!hasBody || isFunction) || signature.at(i+1).kind == '*' || signature.at(i+1).kind == '&'
		signature[i].hidden = i > name || !needsType && !isType
		needsType = needsType && signature[i].hidden
		if next := signature.at(i + 1); next.kind == '(' && i+1 != name {
			signature[i+1].hidden = true
		}
	}
	if hasBody && name == 0 && isFunction && s.isMacro(st, 0, in) { // TEST(name) { ... }
		s.put(st[0].start, st[0].start, []byte("int ")...)
	}
	return in.typeName != nil && !hasBody && !isFunction && !slices.ContainsFunc(signature, func(t token) bool { return s.is(t, "typedef using") })
}

const (
	cModifiers = "static inline extern virtual explicit constexpr const volatile friend template typedef final"
	cTagged    = "class struct union enum namespace"
	cTypes     = "void int long short char bool float double unsigned size_t auto"
)

// declaredName finds the word that a signature in C or C++ declares, though macros stand around it, or returns -1.
func (s *skimmer) declaredName(st statement, hasBody bool, in scope) int {
	plain, bare, called := -1, -1, -1 // the last ordinary word, and the last macro without and with arguments
	for i, t := range st {
		isCalled := st.at(i+1).kind == '(' && !s.isPointer(st, i+1)
		switch {
		case t.angled:
		case s.isPointer(st, i) || s.is(t, "operator"):
			return i
		case t.kind != wordToken || s.is(t, cModifiers) || isCalled && s.is(t, needsOperand):
		case !s.isMacro(st, i, in) && isCalled:
			return i
		case !s.isMacro(st, i, in):
			plain = i
		case hasAnyPrefix(s.word(t), "__"):
		case isCalled:
			called = i
		default:
			bare = i
		}
	}
	// A name in capitals is declared if nothing but a type stands before it.
	last := max(bare, called)
	isAfterType := plain <= 0 || s.is(st[plain], cTypes+" "+cTagged) || s.is(st[plain-1], cModifiers) || st.at(last-1).kind == '*' ||
		s.is(st[plain-1], cTagged) && !hasBody
	if last > plain && isAfterType && (hasBody || plain >= 0 || last > 0 && last == bare) {
		return last
	}
	return plain
}

// openRustMacros unwraps `name! { ... }` if it holds items, which the grammar would see as bare tokens.
func openRustMacros(s *skimmer, st statement, in scope) (done bool) {
	bang := st.index('!', '{', '=')
	for st.at(bang-1).kind == '#' && bang < len(st) { // that of #![attribute]
		bang += 1 + st[bang+1:].index('!', '{', '=')
	}
	group := st.at(bang + 1)
	if st.at(bang).kind != '!' || st.at(bang-1).kind != wordToken || !group.isGroup() {
		return false
	}
	s.statements(group.start+1, group.end-1, s.declarationsIn(in))
	return true
}

// skimPHP takes out the tags that open and close code, as statements may span them.
func (l *layout) skimPHP(s *skimmer) {
	for _, tag := range []string{"<?php", "<?=", "?>"} {
		for rest := s.code; bytes.Contains(rest, []byte(tag)); {
			rest = rest[bytes.Index(rest, []byte(tag)):]
			blank(rest[:len(tag)])
			rest[0] = ';'
		}
	}
	s.out = append(s.out, "<?php "...)
	l.skim(s)
}
