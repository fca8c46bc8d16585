package xref

import "slices"

// The values of variables, fields and parameters.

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

// heldBy is the value of a variable with these declarations: its declared type, or else what all assignments agree on.
func heldBy(declarations []*Def) (held value) {
	agree := true
	for _, d := range declarations {
		f, v := d.file.load(), d.typeOf()
		isAssigned := has(retyping, f.language) && f.at(d.tok+1) == "=" && (f.types != typeFirst || !f.typePrecedes(d.tok))
		switch {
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
