package xref

import (
	"slices"

	"github.com/lode/lode/chunker"
)

// What a type extends.

// baseTokens lists the names of what a type extends, implements, mixes in or embeds, as its definition spells them.
func (d *Def) baseTokens() (names []int) {
	f := d.file.load()
	switch {
	case d.tok < 0:
		return nil
	case f.isGo:
		return d.embedded()
	case d.Kind == chunker.Extension && f.family == "elixir":
		return []int{d.tok}
	case d.Kind == chunker.Extension && f.family == "rust":
		i := d.tok
		for i > d.tok-near && f.at(i) != "impl" {
			i--
		}
		if name := f.pathEnd(f.pastAngles(i + 1)); f.at(f.pastAngles(name+1)) == "for" {
			return []int{name}
		}
		return nil
	}
	i, end := d.definition(), d.end()
	if f.family == "python" {
		end = f.past(i)
		i++
	} else if f.types == untyped {
		end = f.onLine(d.Line + 1)
		i = d.tok + 1
	}
	for ; i < min(end, d.tok+16*near) && !f.is(i, "{ ; where permits do"); i = f.past(max(i, f.pastAngles(i)-1)) {
		before := i - 1
		for f.is(before, `public private protected virtual \`) {
			before--
		}
		if f.isName(i) && f.is(before, "extends implements with : < , ( + & =") && !f.is(i, "virtual") && f.at(i+1) != "=" &&
			(f.at(before) != "=" || f.family != "python" && f.at(f.pastAngles(f.pathEnd(i)+1)) != "|") {
			names = append(names, f.pathEnd(i))
		}
	}
	for i := d.tok; f.mixins != "" && i < d.end(); i++ {
		if f.is(i, f.mixins) && f.inside(i) == d && !f.isMember(i) {
			for j := i + 1; f.line(j) == f.line(i) && (f.isWord(j) || f.isMember(j+1)); j = f.pathEnd(j) + 2 {
				if !f.isWord(j) {
					j++
				}
				if names = append(names, f.pathEnd(j)); f.at(f.pathEnd(j)+1) != "," {
					break
				}
			}
		}
	}
	return names
}

// supertypes resolves a type's baseTokens, and then those of its extensions.
func (d *Def) supertypes() []value {
	if d.bases != nil {
		return *d.bases
	}
	d.bases = new([]value) // code may be circular
	var bases []value
	extensions := filter(d.file.named(d.ownerName(), d.Base()), func(e *Def) bool {
		return e.Kind == chunker.Extension && slices.Contains(e.file.selfAt(e).defs, d)
	})
	for _, part := range append([]*Def{d}, extensions...) {
		for _, i := range part.baseTokens() {
			base := part.file.resolve(i)
			base.instance, base.defs = true, filter(base.defs, func(b *Def) bool { return b != d })
			bases = append(bases, base)
		}
	}
	d.bases = &bases
	return bases
}

// isA reports whether a value of the type can stand where other is declared.
func (d *Def) isA(other *Def) bool {
	if d.file.isGo {
		is, _ := d.implements(other)
		return is
	}
	return slices.Contains(d.ancestors(), other) ||
		other.isStructural() && !slices.ContainsFunc(other.file.defs, func(m *Def) bool {
			return m.parent == other && m.isCallable() && !d.member(m.Base()).known
		})
}

// isStructural reports an interface that a type need not declare, outside Go.
func (d *Def) isStructural() bool {
	f := d.file.load()
	return f.is(d.tok-1, f.shapes) ||
		f.family == "python" && slices.ContainsFunc(d.baseTokens(), func(i int) bool { return f.at(i) == "Protocol" })
}

// ancestors lists a type and all that is above it.
func (d *Def) ancestors() []*Def {
	all := []*Def{d}
	for n := 0; n < len(all) && n < near; n++ {
		for _, base := range all[n].supertypes() {
			all = append(all, filter(base.defs, func(b *Def) bool { return !slices.Contains(all, b) })...)
		}
	}
	return all
}

// foreignBases names the types from outside the project through which a method of the type may be called.
func (d *Def) foreignBases(method string) (modules []string) {
	if d.file.isGo {
		return d.foreignInterfaces(method)
	}
	for _, ancestor := range d.ancestors() {
		for _, base := range ancestor.supertypes() {
			if len(base.defs) == 0 {
				modules = append(modules, base.module)
			}
		}
	}
	return modules
}
