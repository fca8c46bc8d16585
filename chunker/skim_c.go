package chunker

import (
	"bytes"
	"slices"
)

const (
	cModifiers = "static inline extern virtual explicit constexpr const volatile friend template typedef final"
	cTagged    = "class struct union enum namespace"
	cTypes     = "void int long short char bool float double unsigned size_t auto"
)

// hideCMacros takes out the macros that stand for attributes or whole declarations, as in `API(1) class SEALED A`.
// A grammar takes them for types or functions, and then misreads all that follows. It drops fields too.
func hideCMacros(s *skimmer, st statement, in scope) (done bool) {
	if s.is(st[0], "export") && st.at(1).kind == '{' {
		s.unwrap(st, in)
		return true
	}
	if s.is(st[0], "export") && st.at(1).kind == wordToken {
		st[0].hidden, st = true, st[1:]
	}
	end := st.index('{', '=', ';')
	signature, hasBody := st[:st[:end].index(':', ',', operatorToken)], st.at(end).kind == '{'
	s.plainDeclarators(signature)
	name := s.declaredName(signature, hasBody, in)
	if name < 0 || end == len(st) || !hasBody && name == 0 && !in.isOf(s.word(st[0])) {
		return !hasBody
	}
	isFunction := signature.at(name+1).kind == '(' || st[name].kind == '(' || s.is(st[name], "operator")
	if in.typeName != nil && !hasBody && !isFunction {
		return !slices.ContainsFunc(signature, func(t token) bool { return s.is(t, "typedef using") })
	}
	if hasBody && isFunction && s.noteMacroDefinition(st, name, in) {
		return true
	}
	if hasBody {
		s.hideTrailingAttributes(st[end+1:])
	}
	// Unless an ordinary word is the type, the last macro before the name is.
	needsType := !s.is(st[name], "operator") && !in.isOf(s.word(st[name]))
	tag := name // the word before a type's attributes
	for i, t := range signature[:name] {
		needsType = needsType && (t.kind != wordToken || t.angled || s.isMacro(signature, i, in) || s.is(t, cModifiers))
		if !t.angled && s.is(t, cTagged) && hasBody && !isFunction && bytes.ContainsAny(s.word(st[end]), ";(") {
			tag = i
		}
	}
	for i := len(signature) - 1; i >= 0; i-- {
		next := signature.at(i + 1)
		isAttribute := i > tag && i < name && st[i].kind == wordToken && next.kind == wordToken
		if i == name || !isAttribute && !s.isMacro(signature, i, in) {
			continue
		}
		isType := needsType || next.kind == '*' || next.kind == '&' || s.is(signature.at(i-1), cTagged) && (!hasBody || isFunction)
		st[i].hidden = i > name || !isType
		needsType = needsType && st[i].hidden
		if next.kind == '(' && i+1 != name {
			st[i+1].hidden = true
		}
	}
	if hasBody && name == 0 && isFunction && s.isMacro(signature, 0, in) { // TEST(name) { ... }
		s.put(st[0].start, st[0].start, []byte("int ")...)
	}
	return false
}

// noteMacroDefinition names the likes of `TEST(Suite, Name) {` and `SYSCALL_DEFINE1(name, int, a) {` by their arguments.
func (s *skimmer) noteMacroDefinition(st statement, at int, in scope) (done bool) {
	macro, list := s.word(st[at]), st.at(at+1)
	isAlone := at == 0 || st[at-1].kind == '(' && s.lineAt(st[at-1].end-1) < s.lineAt(st[at].start) && s.isMacro(st, 0, in)
	if !isAlone || list.kind != '(' || list.end-list.start < 3 || !isMacroName(macro) || in.isOf(macro) {
		return false
	}
	first, rest, _ := bytes.Cut(s.code[list.start+1:list.end-1], []byte(","))
	name, second := bytes.TrimSpace(first), bytes.TrimSpace(rest)
	title := bytes.IndexByte(s.word(list), literalOpen)
	switch {
	case title >= 0:
		name = bytes.Trim(s.text.src[list.start+title:s.partner(list.start+title)], "\" \n")
	case bytes.ContainsAny(name, " \t\n(") || string(name) == "void": // parameters
		return false
	case holdsAny(macro, "TEST") && !holdsAny(macro, "CASE") && len(second) > 0 && wordEnd(second, 0) == len(second):
		name = slices.Concat(name, []byte("."), second)
	default:
		name = []byte(dotted(string(name)))
	}
	if len(name) > 0 {
		s.addHead(st[at:], 0, 0, Function).Name = shorten(string(name))
	}
	return len(name) > 0
}

// hideTrailingAttributes takes out those after the braces of a type, as in `} __packed name;`.
func (s *skimmer) hideTrailingAttributes(st statement) {
	for i, t := range st {
		word, next := s.word(t), st.at(i+1).kind
		isMacro := t.kind == wordToken && (hasAnyPrefix(word, "__") || isMacroName(word))
		isLast := i > 0 && st[i-1].kind == wordToken && !st[i-1].hidden
		st[i].hidden = isMacro && (next == '(' || next == wordToken && word[0] == '_' || isLast) || t.kind == '(' && st.at(i-1).hidden
	}
}

// isOldParameter reports that a statement ends by declaring one of the parameters that it lists, as in `f(a) int a`.
// It returns where that list is.
func (s *skimmer) isOldParameter(st statement) (list int, ok bool) {
	const maxList = 400
	list = st.index('(', '{', '=')
	if st.at(list).kind != '(' || st.at(list+1).kind != wordToken || len(st) < list+3 || len(s.word(st[list])) > maxList {
		return 0, false
	}
	if st.index(operatorToken) < len(st) { // f(T) const -> T
		return 0, false
	}
	last := st[len(st)-1-count(st[len(st)-1].kind == '[')]
	for name := range bytes.SplitSeq(bytes.Trim(s.word(st[list]), "()"), []byte(",")) {
		ok = ok || last.kind == wordToken && bytes.Equal(bytes.TrimSpace(name), s.word(last))
	}
	return list, ok && !isMacroName(s.word(st.at(list-1)))
}

// plainDeclarators turns `(name)(...)` into `name(...)`, and `(WINAPI *name)(...)` into `(*name)(...)`.
func (s *skimmer) plainDeclarators(st statement) {
	for i, t := range st {
		if t.kind != '(' || st.at(i+1).kind != '(' || isMacroName(s.word(st.at(i-1))) && st[i-1].end == t.start {
			continue
		}
		switch end := wordEnd(s.code, t.start+1); {
		case end == t.start+1:
		case end == t.end-1:
			st[i] = token{kind: wordToken, angled: t.angled, start: t.start + 1, end: end}
		case hasAnyPrefix(s.code[end:t.end], " *", "*"):
			blank(s.code[t.start+1 : end])
		}
	}
}

// isPointer reports the (*name) of a pointer to a function.
func (s *skimmer) isPointer(st statement, i int) bool {
	t := st.at(i)
	return s.isC && t.kind == '(' && hasAnyPrefix(bytes.TrimLeft(s.code[t.start+1:t.end], " "), "*", "^", "&")
}

// isMacroName reports a word in capitals, or one of the compilers' words for an attribute.
func isMacroName(word []byte) bool {
	isLower := func(b byte) bool { return b >= 'a' }
	return len(word) > 2 && word[0] >= 'A' && IsWordByte(word[0]) && !slices.ContainsFunc(word, isLower) ||
		listed("__attribute__ __attribute __declspec __asm__ __asm __extension__ alignas _Alignas", word)
}

// isMacro reports a word that is named like a macro, or has arguments though the declared name is yet to come.
func (s *skimmer) isMacro(st statement, i int, in scope) bool {
	const near = 8
	t, next := st[i], st.at(i+1)
	switch {
	case t.kind != wordToken || t.angled || st.at(i-1).kind == memberToken || next.kind == memberToken || next.kind == '<':
		return false
	case isMacroName(s.word(t)):
		return !in.isOf(s.word(t))
	case next.kind != '(':
		return next.kind == wordToken && hasAnyPrefix(s.word(t), "__")
	case s.is(t, "pre post") && (st.at(i-1).kind == '(' || s.is(st.at(i-1), "const noexcept")): // a contract
		return i > st.index('(') && !isMacroName(s.word(st.at(i-2)))
	case s.isPointer(st, i+1) || s.is(t, needsOperand+" operator"):
		return false
	}
	for j := i + 2; j < min(i+near, len(st)); j++ {
		word := s.word(st[j])
		if nameBefore(st, j+1) == j && word[0] != '_' && !isMacroName(word) && !s.is(st[j], needsOperand+" throw asm pre post") {
			return true
		}
	}
	return false
}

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
		case !s.isMacro(st, i, in):
			if isCalled {
				return i
			}
			plain = i
		case hasAnyPrefix(s.word(t), "__"):
		case isCalled:
			called = i
		default:
			bare = i
		}
	}
	// A name in capitals is declared if nothing but a type stands before it.
	last, beforePlain := max(bare, called), st.at(plain-1)
	isAfterType := plain <= 0 || s.is(st[plain], cTypes+" "+cTagged) || st.at(last-1).kind == '*' ||
		s.is(beforePlain, cModifiers) && (hasBody || last == bare || !s.is(beforePlain, "static")) || s.is(beforePlain, cTagged) && !hasBody
	if last > plain && isAfterType && (hasBody || plain >= 0 || last > 0 && last == bare) {
		return last
	}
	return plain
}
