package xref

import (
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// The values of expressions, read backward from their last token or forward from their first.

// tooDeep counts a step into an expression or a type, which the caller ends with leave. It bounds the stack on any input.
func (r *Resolver) tooDeep() bool {
	r.nesting++
	return r.nesting > 8*near
}

func (r *Resolver) leave() { r.nesting-- }

// valueAt gives the value of the operand that ends at token i.
func (f *file) valueAt(i int) value {
	defer f.leave()
	open := f.partner(i)
	switch s := f.at(i); {
	case f.tooDeep() || s == "":
		return value{}
	case f.isWord(i):
		return f.valueOfName(i)
	case f.isString(i) || s[0] >= '0' && s[0] <= '9':
		return foreign
	case f.is(i, "? ! ?."):
		return f.valueAt(i - 1)
	case s == ">" && f.angle(i) < i:
		v := f.valueAt(f.beforeAngles(i))
		v.generic = true
		return v
	case !f.closer(i) || open < 0:
		return value{}
	case s == ")":
		return f.callAt(open, 0)
	case s == "}" && f.isOperand(open-1) && (f.isGo || f.family == "rust" || f.types == typeFirst):
		v := f.valueAt(open - 1)
		v.instance = true
		return v
	case s == "]" && f.isOperand(open-1) && !f.breaks(open):
		v := f.valueAt(open - 1)
		if colon := f.end(open+1, ": .."); !v.instance && f.isGo || colon < i { // type arguments, or a slice
			v.generic = v.generic || colon >= i
			return v
		}
		return f.itemOf(v)
	case s == "]":
		return foreign
	}
	return value{}
}

// isOperand reports the end of something that can be called or indexed.
func (f *file) isOperand(i int) bool {
	for n := 0; n < 2 && f.is(i, "? ! ?.") && !f.spaced(i); n++ { // as in a?.[0] and a!!()
		i--
	}
	return f.isName(i) || f.is(i, f.super) || f.is(i, ") ]") || f.at(i) == ">" && f.angle(i) < i
}

// beforeAngles is the name that the type arguments ending at i belong to.
func (f *file) beforeAngles(i int) int {
	if i = f.angle(i) - 1; f.at(i) == "::" {
		i--
	}
	return i
}

func (f *file) valueOfName(i int) value {
	v := f.resolve(i)
	switch {
	case len(v.defs) == 0 && f.isMember(i) && f.is(i, f.unwrappers):
		return f.valueAt(i - 2)
	case len(v.defs) == 0 && f.isMember(i) && f.is(i, f.constructs):
		return f.called(f.valueAt(i-2), 0)
	case len(v.defs) == 0 && (v.instance && v.generic || f.is(i, anyTypes)):
		return value{} // a dependency may hold anything
	case len(v.defs) == 0 && !f.isGo && v.module == f.at(i) && !isCapital(v.module) && !f.isMember(i+2) &&
		len(f.imported().names[v.module]) == 0:
		return value{} // a variable whose declaration was not recognised
	case len(v.defs) == 0 || f.is(i, f.self) || f.is(i, f.super):
		return v
	}
	d := v.defs[0]
	if d.isCallable() && !f.is(i+1, "( < [ ::") && !f.isGo { // a property, or a call without brackets
		return f.called(v, 0)
	} else if d.Kind != chunker.Variable {
		return v
	}
	if held := heldBy(v.defs); held.known {
		return held
	} else if f.isGo && d.local && d.typeParameter() >= 0 {
		return f.typeArgument(d, i)
	} else if f.isGo && d.local && d.file == f {
		return f.narrowed(d, i)
	}
	return meaning(filter(v.defs, func(d *Def) bool { return !d.local && d.file.family == "script" })) // an object's own functions
}

// callAt gives the nth result of the call, the cast or the group whose bracket is at open.
func (f *file) callAt(open, n int) value {
	switch callee := open - 1; {
	case f.isGo && f.at(callee) == ".":
		return f.typeAt(open + 1)
	case f.isGo && f.is(callee, "new make") && !f.isMember(callee):
		return f.typeAt(open + 1)
	case f.isGo && f.at(callee) == "append" && !f.isMember(callee):
		return f.expression(open+1, 0)
	case f.at(callee) == "require" && f.isString(open+1) && has(f.imports, "require"):
		return value{known: true, module: f.moduleAt(open + 1)}
	case !f.isOperand(callee) || f.breaks(open):
		return f.expression(open+1, 0)
	case f.is(callee, f.super),
		f.isMember(callee) && (f.is(callee, f.unwrappers) || f.is(callee, f.constructs)) && len(f.resolve(callee).defs) == 0:
		return f.valueAt(callee)
	default:
		return f.called(f.valueAt(callee), n)
	}
}

// called gives the nth result of calling a value.
func (f *file) called(v value, n int) value {
	defer f.leave()
	switch {
	case f.tooDeep() || !v.known:
		return value{}
	case len(v.defs) == 0:
		parts := strings.Split(v.module, "/")
		last, owner := parts[len(parts)-1], parts[max(len(parts)-2, 0)]
		if f.isGo && !v.generic && (v.instance || !has(genericPackages, owner)) {
			return foreign
		} else if !f.isGo && !v.instance && !has(wrappers+" Some Ok", last) && isCapital(last) && f.family != "csharp" {
			return value{known: true, instance: true, module: v.module}
		}
		return value{}
	}
	d := v.defs[0]
	switch {
	case d.isCallable():
		result := d.result(n)
		for _, overload := range v.defs[1:min(len(v.defs), near)] {
			if other := overload.result(n); !f.isGo &&
				(other.known != result.known || !slices.Equal(other.defs, result.defs)) {
				return value{}
			}
		}
		return result
	case d.Kind != chunker.Type:
		return value{}
	case !v.instance:
		return value{known: true, instance: true, defs: v.defs}
	case f.isGo:
		return f.called(d.underlying(), n)
	}
	return value{}
}

func (f *file) itemOf(v value) value {
	if len(v.defs) > 0 && v.defs[0].Kind == chunker.Type && f.isGo {
		v = v.defs[0].underlying()
	}
	if v.item != nil {
		return *v.item
	} else if v.known && len(v.defs) == 0 && f.isGo && !v.generic {
		return foreign
	}
	return value{}
}

// expression gives the nth value of the expression that begins at token i.
func (f *file) expression(i, n int) value {
	defer f.leave()
	if f.tooDeep() || f.closer(i) {
		return value{}
	}
	constructs, receives := false, false
	for ; f.says(i, qualifiers) && f.at(i) != "struct"; i++ {
		constructs, receives = f.at(i) == "new", f.at(i) == "<-"
	}
	switch {
	case constructs, f.isGo && f.is(i, "[ map struct"), f.isGo && f.at(i) == "func" && f.at(f.end(i, ", ;")-1) == "}":
		if f.isGo || !f.isMember(f.past(f.pastAngles(f.pathEnd(i)+1))+1) {
			return f.typeAt(i)
		}
	case f.types == typeFirst && f.at(i) == "(" && f.isWord(i+1) && (f.isName(f.past(i)) || f.at(f.past(i)) == "("):
		return f.typeAt(i + 1)
	}
	end := f.past(i)
	for steps := 0; steps < 4*near && !f.breaks(end); steps++ {
		if f.is(end, f.access) && (f.isWord(end+1) || f.at(end+1) == "(") {
			end = f.past(end + 1)
		} else if f.is(end, "( [") || f.is(end, "? !") && !f.spaced(end) || f.at(end) == "{" && f.isLiteral(end) {
			end = f.past(end)
		} else if after := f.pastAngles(end); after > end && f.is(after, "( ::") {
			end = after
		} else {
			break
		}
	}
	switch {
	case f.at(end) == "as" && f.family != "python":
		return f.typeAt(end + 1)
	case f.at(end) != "" && !f.breaks(end) && !f.is(end, "; , ) ] } { :"):
		return value{}
	case receives:
		return f.itemOf(f.valueAt(end - 1))
	case f.at(end-1) == ")" && f.partner(end-1) >= 0:
		return f.callAt(f.partner(end-1), n)
	case n > 0:
		return value{}
	}
	return f.valueAt(end - 1)
}

// isLiteral tells the brace of T{…} from that of a block.
func (f *file) isLiteral(open int) bool {
	return f.isGo && !f.spaced(open) || f.family == "rust" && isCapital(f.at(open-1))
}
