package chunker

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// layout is how a language with braces declares things. Its lists are space-separated.
type layout struct {
	// These keywords begin a definition. Without functions, one is known by the parentheses after its name.
	functions, types, extensions, modules, variables string

	records   string // begin a type whose braces hold no definitions
	scopes    string // begin braces that hold definitions, and add nothing to their names
	skips     string // begin a statement that defines nothing
	labels    string // end a statement, with a colon
	operators string // stand before the sign that names an operator

	endsAtLine   bool // a statement needs no semicolon
	indents      bool // indentation has meaning
	keywordsOnly bool // a statement without a keyword defines nothing
	directives   bool // there is a preprocessor
	isC          bool // or C++, with their pointers and prototypes
	untyped      bool // a function needs no type before its name
	script       bool // any expression may hold definitions
	// macros may hide tokens of a statement, or deal with all of it and report so.
	macros func(s *skimmer, st statement, in scope) (done bool)

	once  sync.Once
	kinds map[string]Kind
}

// Kinds of keyword that no Symbol has.
const (
	record  Kind = "record"
	scoping Kind = "scope"
	skipped Kind = "skip"
)

func (l *layout) keywords() map[string]Kind {
	l.once.Do(func() {
		l.kinds = map[string]Kind{}
		for kind, words := range map[Kind]string{
			Function: l.functions, Type: l.types, Extension: l.extensions, Module: l.modules, Variable: l.variables,
			record: l.records, scoping: l.scopes, skipped: l.skips,
		} {
			for word := range strings.FieldsSeq(words) {
				l.kinds[word] = kind
			}
		}
	})
	return l.kinds
}

// scope is what the skimmer knows of the braces around a statement.
type scope struct {
	depth    int
	typeName []byte // if they are those of a type
	isEnum   bool
}

// isOf reports whether these are the braces of the type with a name.
func (in scope) isOf(name []byte) bool { return in.typeName != nil && bytes.Equal(name, in.typeName) }

func (l *layout) skim(s *skimmer) {
	s.layout = l
	if l.directives {
		s.preprocess(l.endsAtLine)
	}
	s.pairBrackets()
	if l.script {
		s.statements(0, len(s.code), s.scriptIn(scriptScope{}))
	} else {
		s.statements(0, len(s.code), s.declarationsIn(scope{}))
	}
}

// declarationsIn returns what to do with each statement in a scope.
func (s *skimmer) declarationsIn(in scope) func(statement) {
	in.depth++
	if in.depth > maxTreeDepth {
		return func(statement) {}
	}
	return func(st statement) {
		if s.macros == nil || !s.macros(s, st, in) {
			s.declaration(slices.DeleteFunc(st, func(t token) bool { return t.hidden }), in)
		}
	}
}

func (s *skimmer) declaration(st statement, in scope) {
	value := st.index('=', arrowToken)
	body := st[:value].index('{')
	at, kind := s.keywordOf(st[:body])
	switch {
	case len(st) == 0 || kind == skipped || kind == "" && s.keywordsOnly || st[len(st)-1].kind == ':' && s.labels != "":
		return
	case kind == scoping && (body < value || !s.indents) || kind == Type && s.is(st.at(at-1), "new"):
		s.unwrap(st, in)
		return
	}
	if s.is(st[at], "given") && value == len(st) { // it implements a trait
		kind = Extension
	}
	name := s.noteHead(st, at, kind, in)
	holds := (kind == Type || kind == Extension || kind == Module) && s.keywords()[string(s.word(st.at(body-1)))] != record
	for i := 0; i < len(st); i++ {
		switch t := st[i]; {
		case i == body && holds && t.kind == '{':
			s.writeGroup(t, s.declarationsIn(scope{in.depth, name, s.is(st[at], "enum")}))
		case t.kind == '(' && i == 1 && s.is(st[0], "const var type"): // Go's list of declarations
			s.writeGroup(t, s.declarationsIn(in))
		case i == value+1 && len(st)-i > 2:
			s.writeStandIn(st[i:])
			return
		default:
			s.writeSkimmed(st, i, in.depth)
		}
	}
}

// unwrap skims what the braces of a statement hold, as if they and the rest of it were not there.
func (s *skimmer) unwrap(st statement, in scope) {
	for _, t := range st {
		if t.kind == '{' {
			s.statements(t.start+1, t.end-1, s.declarationsIn(in))
		}
	}
}

// writeSkimmed puts out a token, but nothing between braces, and no parameters or arguments.
func (s *skimmer) writeSkimmed(st statement, i, depth int) {
	switch t, before := st[i], st.at(i-1); {
	case !t.isGroup() || t.kind == literalOpen:
		s.write(t)
	case t.kind == '{' || depth > maxTreeDepth || s.isList(st, i) && before.kind != annotationToken:
		s.writeGroup(t, nil)
	case t.kind == '(' && (before.kind == annotationToken || s.is(before, "nonisolated")) && before.end == t.start:
	default:
		s.writeGroup(t, func(inner statement) {
			for j := range inner {
				s.writeSkimmed(inner, j, depth+1)
			}
		})
	}
}

// needsOperand has the words whose parentheses may not be empty.
const needsOperand = "if for foreach while switch catch with using lock return pub private fileprivate internal unowned " +
	"nonisolated sizeof typeof decltype noexcept alignas explicit requires static_assert _Static_assert func import"

// isList reports parentheses that hold parameters or arguments, and may as well be empty.
func (s *skimmer) isList(st statement, i int) bool {
	t, before := st[i], st.at(i-1)
	return t.kind == '(' && before.end == t.start && (before.kind == wordToken || before.kind == '>' || before.kind == '[') &&
		!s.is(before, needsOperand) && !s.isPointer(st, i)
}

// keywordOf finds the keyword that says what a statement declares. Others may be its modifiers, as in `const fn`.
func (s *skimmer) keywordOf(st statement) (at int, kind Kind) {
	for i, t := range st {
		switch before := st.at(i - 1); {
		case t.kind == '(' && s.functions == "" && before.kind != annotationToken:
			if kind != skipped && kind != scoping && s.isC && !t.angled && i < st.index(':') { // struct a *make(void)
				return 0, ""
			}
			if kind != "" || !t.angled {
				return at, kind
			}
		case t.angled || before.kind == memberToken || before.kind == '\'':
		case t.kind == wordToken || t.kind == annotationToken:
			k, next := s.keywords()[string(s.word(t))], st.at(i+1)
			isModified := next.kind == wordToken && (i == at+1 || (k == Function || k == Variable) && st[at:i].areWords())
			if k != "" && (kind == "" && s.isKeyword(st, i, k) || k != scoping && kind != skipped && isModified) {
				at, kind = i, k
			}
		}
	}
	return at, kind
}

// isKeyword tells a keyword from a name that is spelled alike, and the extern of a block from that of a function.
func (s *skimmer) isKeyword(st statement, i int, kind Kind) bool {
	switch kind {
	case Type, record:
		return st.at(i+1).kind != '(' || s.endsAtLine
	case scoping:
		isLinkage := st.at(i+1).kind == literalOpen && i+2 == len(st)
		return s.keywordsOnly || isLinkage || i == 0 && !s.is(st[i], "extern") || s.is(st[i], "namespace")
	}
	return true
}
