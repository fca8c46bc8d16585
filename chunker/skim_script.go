package chunker

import (
	"bytes"
	"slices"
	"strings"
)

// scriptScope is what the skimmer knows of the brackets around some JavaScript or TypeScript.
type scriptScope struct {
	depth      int
	bracket    byte
	inClass    bool
	inFunction bool
	inTest     bool // these are the arguments of it() or test()
}

// scriptIn returns what to do with each statement in a scope. Functions are values in these languages, so it leaves out
// only the brackets that hold none, and the bodies that are too short to be cut into chunks.
func (s *skimmer) scriptIn(in scriptScope) func(statement) {
	in.depth++
	return func(st statement) {
		keyword, kind := s.keywordOf(st[:st.index('{', '=', arrowToken, ':')])
		if kind == skipped && st.at(keyword+1).kind != '(' && st.at(keyword+1).kind != memberToken && in.bracket == 0 {
			return
		}
		isNamed := kind == Function || kind != "" && st.at(keyword+1).kind == wordToken
		if !in.inFunction {
			s.noteScriptHead(st, keyword, kind, isNamed, in)
		} else if in.bracket == '{' && !in.inClass && (kind == "" || kind == Variable) && s.definesNothing(st) {
			s.writeStandIn(st)
			return
		}
		var aliased statement
		if value := st.index('=') + 1; isNamed && s.is(st[keyword], "type") && len(st) > value {
			st, aliased = st[:value], st[value:]
		}
		for i, t := range st {
			if t.isGroup() && t.kind != literalOpen {
				inner := scriptScope{in.depth, t.kind, kind == Type && t.kind == '{', in.inFunction, i == 1 && s.is(st[0], "it test")}
				s.writeGroup(t, s.scriptGroup(st, i, in, inner))
			} else {
				s.write(t)
			}
		}
		if aliased != nil {
			s.writeStandIn(aliased)
		}
	}
}

func (s *skimmer) noteScriptHead(st statement, keyword int, kind Kind, isNamed bool, in scriptScope) {
	switch name := nameBefore(st, st.index('(', '=', ':')); {
	case in.inClass && name >= 0 && st.at(name-1).kind != '#' && !s.is(st[name], "new"):
		s.addHead(st, name, name, Function)
	case !isNamed || kind == Variable && bytes.Contains(s.code[st[0].start:st[len(st)-1].end], []byte("require(")):
	case in.bracket == 0 || kind != Variable && st.index('{') < len(st):
		s.noteHead(st, keyword, kind, scope{})
	}
}

// scriptGroup returns what to do with the statements in a pair of brackets: nil, if they hold no definition.
func (s *skimmer) scriptGroup(st statement, i int, in, inner scriptScope) func(statement) {
	t, before, after := st[i], st.at(i-1), st.at(i+1)
	isPlain := func() bool { return holdsNoFunction(s.code[t.start+1:t.end], true) }
	isValue := before.kind == '=' || before.kind == ':' || i == 0 && (in.bracket == '(' || in.bracket == '[')
	isBody, isNamed := s.isScriptBody(st, i)
	isNamed = isNamed && after.kind != '(' && after.kind != memberToken
	inner.inFunction = in.inFunction || isBody
	inner.inClass = inner.inClass && !isBody
	switch {
	case in.depth > maxTreeDepth:
	case isBody && ((isNamed || in.inTest) && t.end-st[0].start <= maxChunkBytes || isPlain()):
	case t.kind == '(' && after.kind == arrowToken:
	case s.isList(st, i) && (after.kind == '{' || in.inClass && i < st.index('=') || isPlain()):
	case t.kind != '(' && isValue && isPlain():
	default:
		return s.scriptIn(inner)
	}
	return nil
}

// definesNothing reports a statement within a function that needs no parsing. An arrow function counts only if
// it may be given a name.
func (s *skimmer) definesNothing(st statement) bool {
	text := s.code[st[0].start:st[len(st)-1].end]
	arrows := st.index('=', ':') < len(st) || bytes.IndexByte(text, '{') >= 0
	isPart := slices.ContainsFunc(st, func(t token) bool { return s.is(t, "if else for while do case default") })
	return !isPart && !s.is(st[0], "it test") && holdsNoFunction(text, arrows)
}

// holdsNoFunction reports code whose braces all begin objects, and, if they count, that has no arrows.
func holdsNoFunction(code []byte, arrows bool) bool {
	last := byte('(')
	for _, c := range code {
		if c == '{' && strings.IndexByte("([,:=?", last) < 0 || c == '>' && last == '=' && arrows {
			return false
		}
		if c > ' ' {
			last = c
		}
	}
	return true
}

// isScriptBody reports whether a token is the body of a function, and whether that is given a name.
func (s *skimmer) isScriptBody(st statement, i int) (isBody, isNamed bool) {
	const near = 64
	if st[i].kind != '{' || st[i].angled {
		return false, false
	}
	st = st[max(i-near, 0):i]
	isBound := st.index('=', ':') < st.index('(', arrowToken)
	if st.at(len(st)-1).kind == arrowToken {
		return true, isBound
	}
	parameters := len(st) - 1
	for parameters >= 0 && (st[parameters].kind != '(' || st[parameters].angled) {
		parameters--
	}
	result, name := st[parameters+1:], st.at(nameBefore(st, parameters))
	isTyped := result.at(0).kind == ':' && len(result) > 1 && result.index('=') == len(result)
	isBody = parameters >= 0 && (len(result) == 0 || isTyped) && name.kind == wordToken && !s.is(name, needsOperand+" await") &&
		!slices.ContainsFunc(st, func(t token) bool { return !t.angled && s.is(t, "class case") })
	return isBody, isBound || !s.is(name, "function")
}
