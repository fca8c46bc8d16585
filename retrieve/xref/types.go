package xref

import (
	"github.com/lode/lode/chunker"
)

// Types as declarations write them.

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
	for ; f.says(i, qualifiers+` ' \`) && (!f.isGo || f.at(i) != "struct"); i++ {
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
func (d *Def) definition() int {
	f := d.file.load()
	if f.at(d.tok+1) == "[" && !f.spaced(d.tok+1) {
		return f.past(d.tok + 1)
	}
	return f.pastAngles(d.tok + 1)
}

// underlying is what a Go type is defined as.
func (d *Def) underlying() value {
	if d.value == nil {
		d.value = &value{}
		i := d.definition()
		if d.file.at(i) == "=" {
			i++
		}
		d.value = new(d.file.typeAt(i))
	}
	return *d.value
}
