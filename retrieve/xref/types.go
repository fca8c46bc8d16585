package xref

import (
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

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

// heldBy is the value of a variable with these declarations: its declared type, or else what all assignments agree on.
func heldBy(declarations []*Def) (held value) {
	agree := true
	for _, d := range declarations {
		f, v := d.file, d.typeOf()
		switch isAssigned := has(retyping, f.language) && f.at(d.tok+1) == "=" && (f.types != typeFirst || !f.typePrecedes(d.tok)); {
		case !isAssigned && v.known:
			return v
		case isAssigned && !f.is(d.tok+2, nulls):
			agree = agree && v.known && (!held.known || slices.Equal(held.defs, v.defs))
			held = v
		}
	}
	if !agree {
		return value{}
	}
	return held
}

// typeParameter says which type parameter of its function or struct a Go variable has as its type, or -1.
func (d *Def) typeParameter() int {
	f := d.file
	if d.parent == nil || f.at(d.parent.tok+1) != "[" {
		return -1
	}
	_, last := f.names(d.tok)
	return slices.IndexFunc(f.items(d.parent.tok+1), func(item int) bool { return f.at(item) == f.at(last+1) })
}

// typeArgument gives the value of such a variable at token i: in a function its constraint, and for a field
// the argument of the struct that it is selected from.
func (f *file) typeArgument(d *Def, i int) value {
	if d.parent.isCallable() {
		constraint := d.file.variableAt(d.file.items(d.parent.tok + 1)[d.typeParameter()])
		if len(constraint.defs) > 0 && constraint.defs[0].isInterface() {
			return constraint
		}
		return value{}
	}
	of := f.valueAt(i - 2)
	if len(of.defs) > 0 && of.argument == nil { // an alias
		of = of.defs[0].underlying()
	}
	if !f.isMember(i) || of.argument == nil || !slices.Contains(of.defs, d.parent) {
		return value{}
	}
	return of.argument(d.typeParameter())
}

// narrowed is the type that the variable of a type switch has at token i.
func (f *file) narrowed(d *Def, i int) value {
	body := f.end(d.tok, "{")
	if f.at(body-2) != "type" {
		return value{}
	}
	for n := 0; n < near*near && i > body; n, i = n+1, i-1 {
		if f.up(i) == body && f.is(i, "case default") {
			if f.at(i) == "case" && f.at(f.end(i+1, ", :")) == ":" {
				return f.typeAt(i + 1)
			}
			break
		}
	}
	return value{}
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

// typeOf gives the value of a variable, a field or a parameter.
func (d *Def) typeOf() value {
	if d.value == nil {
		d.value = &value{} // code may be circular
		d.value = new(d.file.load().variableAt(d.tok))
	}
	return *d.value
}

func (f *file) variableAt(i int) value {
	first, last := f.names(i)
	n := (i - first) / 2
	switch {
	case i < 0:
		return value{}
	case f.is(first-1, "as lambda"): // a colon after these begins a body
	case f.types == typeColon && f.at(i+1) == ":":
		return f.typeAt(i + 2)
	case f.types == typeColon && f.is(i+1, "? !") && f.at(i+2) == ":":
		return f.typeAt(i + 3)
	case f.types == typeAfter && f.typeFollows(last):
		return f.typeAt(last + 1)
	case f.types == typeFirst && f.typePrecedes(i) && !f.is(i-1, "var auto final") && !f.is(i-2, "auto"):
		if f.at(i+1) == "[" {
			return collection(f.typeBefore(i))
		}
		return f.typeBefore(i)
	case f.at(last+2) == "range" && f.isGo:
		of := f.expression(last+3, 0)
		if n == 1 || len(of.defs) == 0 && of.item == nil {
			return f.itemOf(of)
		}
	case f.isGo && f.is(last+1, "= :="):
		start := last + 2
		for ; n > 0 && f.at(f.end(start, ", ; {")) == ","; n-- {
			start = f.end(start, ",") + 1
		}
		return f.expression(start, n)
	case f.isGo && f.startsLine(i+1) && f.at(f.up(i)-1) == "const": // as the one above
		for j := i - 1; j > max(f.up(i), i-near*near); j-- {
			if f.startsLine(j) && !f.startsLine(j+1) && f.up(j) == f.up(i) {
				return f.variableAt(j)
			}
		}
	case first != last || f.isParameters(f.up(i)) || f.is(f.up(i), "[ {") && f.isBound(i, i+1, 0):
	case f.is(i+1, "= :="):
		return f.expression(i+2, 0)
	case f.says(i+1, "in of :"):
		return f.itemOf(f.expression(i+2, 0))
	}
	return value{}
}

func collection(item value) value {
	return value{known: true, instance: true, generic: true, item: &item}
}

// typeBefore reads the type in `T name`, given the name.
func (f *file) typeBefore(name int) value {
	i := f.pathStart(name) - 1
	for f.is(i, "* & && ? const") {
		i--
	}
	if f.at(i) == "..." {
		return collection(f.typeBefore(i))
	}
	for f.at(i) == "]" && f.at(i-1) == "[" {
		i -= 2
	}
	if f.at(i) == ">" {
		i = f.angle(i) - 1
	}
	if i = f.pathStart(i); f.at(i-1) == "|" {
		return value{}
	}
	return f.typeAt(i)
}

// typeAt gives an instance of the type that is written from token i on.
func (f *file) typeAt(i int) value {
	defer f.leave()
	if f.tooDeep() {
		return value{}
	}
	for ; f.says(i, qualifiers+` ' \`) && !(f.isGo && f.at(i) == "struct"); i++ {
		if f.isGo && f.is(i, "... chan") {
			return collection(f.typeAt(i + 1))
		} else if f.at(i) == "'" { // a lifetime
			i++
		}
	}
	switch {
	case f.isGo && f.at(i) == "map":
		return collection(f.typeAt(f.past(i + 1)))
	case f.isGo && f.at(i) == "[":
		return collection(f.typeAt(f.past(i)))
	case f.isGo && f.at(i) == "func":
		return meaning([]*Def{f.newDef(i, chunker.Function)})
	case f.isGo && f.is(i, "struct interface"):
		d := f.newDef(i-1, chunker.Type)
		d.EndLine = f.line(f.partner(i + 1))
		return value{known: true, instance: true, defs: []*Def{d}}
	case f.at(i) == "[" && f.end(i+1, ": ,") == f.partner(i):
		return collection(f.typeAt(i + 1))
	case !f.isName(i):
		return value{}
	}
	name := f.pathEnd(i)
	v, next := f.resolve(name), f.pastAngles(name+1)
	if len(v.defs) > 0 && v.defs[0].isConstructor() {
		v = meaning(v.defs[0].owners())
	}
	if f.at(next) == "[" && f.at(next+1) != "]" && !f.startsLine(next) {
		arguments := f.items(next)
		v.argument = func(n int) value { return f.typeAt(append(arguments, -1)[min(n, len(arguments))]) }
		next = f.past(next)
	}
	v.instance, v.generic, v.receiver = true, next > name+1, nil
	switch {
	case f.is(next, "| &") && f.types == typeColon && f.family != "rust" && !f.is(next+1, nulls),
		f.is(name, anyTypes) && len(v.defs) == 0 && !f.isGo, f.at(name) == "Union":
		return value{}
	case f.at(next) == "[" && f.at(next+1) == "]":
		return collection(v)
	case v.generic && f.is(name, wrappers) && (len(v.defs) == 0 || f.at(name) == "Result"):
		return f.typeAt(name + 2)
	case v.generic && len(v.defs) == 0 && f.end(name+2, ", >") >= next-2:
		v.item = new(f.typeAt(name + 2))
	case len(v.defs) > 0 && v.defs[0].Kind != chunker.Type:
		return value{} // an alias or a type parameter, made by an assignment
	}
	return v
}

// parameters is the bracket that opens a function's parameters, or -1.
func (d *Def) parameters() int {
	f := d.file.load()
	for i := d.tok + 1; d.tok >= 0 && i < d.tok+near && f.line(i) <= d.EndLine; i = f.past(max(i, f.pastAngles(i)-1)) {
		if f.at(i) == "(" {
			return i
		} else if f.is(i, "{ => :") {
			break
		}
	}
	return -1
}

// result is the nth value that a function is declared to return.
func (d *Def) result(n int) value {
	f, open := d.file, d.parameters()
	i := f.past(open)
	for f.is(i, "async throws const") {
		i++
	}
	switch {
	case d.isConstructor():
		return f.called(meaning(d.owners()), 0)
	case open < 0 || n > 0 && !f.isGo:
	case f.isGo && f.at(i) == "(":
		if items := f.items(i); n < len(items) && f.declares(items[n]) {
			return f.variableAt(items[n])
		} else if n < len(items) {
			return f.typeAt(items[n])
		}
	case f.isGo && !f.startsLine(i):
		return f.typeAt(i)
	case f.at(i) == "->" || f.at(i) == ":" && f.family != "python" && f.family != "c":
		return f.typeAt(i + 1)
	case f.types == typeFirst && f.family != "php":
		return f.typeBefore(d.tok)
	}
	return value{}
}

// definition is the token after a type's name and type parameters.
func (t *Def) definition() int {
	f := t.file.load()
	if f.at(t.tok+1) == "[" && !f.spaced(t.tok+1) {
		return f.past(t.tok + 1)
	}
	return f.pastAngles(t.tok + 1)
}

// underlying is what a Go type is defined as.
func (t *Def) underlying() value {
	if t.value == nil {
		t.value = &value{}
		i := t.definition()
		if t.file.at(i) == "=" {
			i++
		}
		t.value = new(t.file.typeAt(i))
	}
	return *t.value
}
