package chunker

import "bytes"

var (
	goLayout = &layout{
		functions: "func", types: "type interface", records: "struct", variables: "var const", skips: "import", endsAtLine: true,
	}

	scriptLayout = &layout{
		functions: "function", types: "class interface", records: "enum type", modules: "namespace", variables: "const let var",
		skips: "import", endsAtLine: true, script: true,
	}

	rustLayout = &layout{
		functions: "fn", types: "trait", records: "struct enum union type", extensions: "impl", modules: "mod",
		variables: "const static macro_rules", scopes: "extern if else", skips: "use", keywordsOnly: true, macros: openRustMacros,
	}

	javaLayout = &layout{types: "class interface enum record @interface", skips: "import package"}

	kotlinLayout = &layout{
		functions: "fun constructor", types: "class interface object", records: "typealias", variables: "val var",
		skips: "import", endsAtLine: true, macros: hideMisreadKotlin,
	}

	scalaLayout = &layout{
		functions: "def", types: "class trait object enum", records: "type", variables: "val var given", scopes: "package extension",
		skips: "import", operators: "def", endsAtLine: true, indents: true,
	}

	cLayout = &layout{types: "struct union", records: "enum", scopes: "extern", directives: true, isC: true, macros: hideCMacros}

	cppLayout = &layout{
		types: "class struct union", records: "enum", scopes: "namespace extern", operators: "operator",
		labels: "public protected private signals slots Q_SIGNALS Q_SLOTS", directives: true, isC: true, macros: hideCMacros,
	}

	csharpLayout = &layout{
		types: "class struct interface record", records: "enum", scopes: "namespace extension", skips: "using", operators: "operator",
		directives: true,
	}

	phpLayout = &layout{
		functions: "function", types: "class interface trait enum", variables: "const", scopes: "namespace if else elseif declare",
		skips: "use", keywordsOnly: true,
	}

	swiftLayout = &layout{
		functions: "func init subscript macro", types: "class struct enum protocol actor", records: "typealias", extensions: "extension",
		variables: "let var", operators: "func", endsAtLine: true, directives: true,
		macros: skipSwiftMacros,
	}

	dartLayout = &layout{
		types: "class mixin enum", records: "typedef", extensions: "extension", skips: "import export part", operators: "operator",
		untyped: true,
	}
)

// hideMisreadKotlin takes out the fun of `fun interface`, the explicit backing field on the line below a property, and
// the delegate in `class A : B by b {`, whose braces the grammar takes for a lambda.
func hideMisreadKotlin(s *skimmer, st statement, _ scope) (done bool) {
	isType, hides := false, false
	for i, t := range st[:st.index('{', '=')] {
		isType = isType || s.is(t, "class object")
		isField := i > 0 && s.is(t, "field") && s.lineAt(st[i-1].start) < s.lineAt(t.start)
		hides = hides || isField || isType && s.is(t, "by") && st.index('{') < st.index('=')
		st[i].hidden = hides || s.is(t, "fun") && s.is(st.at(i+1), "interface")
	}
	return false
}

// skipSwiftMacros also notes a deinit, which has neither a name nor parameters.
func skipSwiftMacros(s *skimmer, st statement, _ scope) (done bool) {
	if at := st.index('{', '=') - 1; s.is(st.at(at), "deinit") {
		s.addHead(st, at, at, Function)
		return true
	}
	return st[0].kind == '#'
}

// openRustMacros unwraps `name! { ... }`. Such macros mostly hold items, which the grammar would see as bare tokens.
func openRustMacros(s *skimmer, st statement, in scope) (done bool) {
	if arrow := st.index(arrowToken); st.at(arrow+1).kind == '{' && arrow < st.index('=') { // an arm of cfg_select!
		s.unwrap(st[arrow:], in)
		return true
	}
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
		rest := s.code
		for at := bytes.Index(rest, []byte(tag)); at >= 0; at = bytes.Index(rest, []byte(tag)) {
			rest = rest[at:]
			blank(rest[:len(tag)])
			rest[0] = ';'
		}
	}
	s.out = append(s.out, "<?php "...)
	l.skim(s)
}
