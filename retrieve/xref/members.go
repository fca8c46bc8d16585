package xref

import (
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/lode/lode/chunker"
)

// The members of types and modules, and the type that code belongs to.

// selfAt is the type that code within a definition belongs to.
func (f *file) selfAt(d *Def) value {
	for d != nil && !d.hasMembers() && (d.parent != nil || d.qualifier() == "") {
		d = d.parent
	}
	var v value
	switch {
	case d == nil:
	case d.Kind == chunker.Extension:
		v = f.typeNamed(d.Name, d)
	case d.hasMembers():
		v = meaning(d.parts())
	default:
		v = f.typeNamed(d.qualifier(), d)
	}
	return v
}

// typeNamed resolves the type to which a definition adds, from outside.
func (f *file) typeNamed(name string, d *Def) value {
	name = lastPart(name, ".")
	if f.isGo {
		return meaning(f.inPackage(name))
	} else if f.load(); d.Kind == chunker.Extension && d.tok >= 0 && f.reach == inFile {
		return f.resolve(d.tok)
	}
	defs := filter(f.withBase(name), func(t *Def) bool { return t.Kind != chunker.Extension && !t.isConstructor() })
	if len(defs) == 0 && f.reach == everywhere {
		for _, list := range f.byOwner(name) {
			defs = append(defs, filter(list, func(t *Def) bool { return t.Kind == chunker.Type && t.file.family == f.family })...)
		}
		slices.SortFunc(defs, compareDefs)
	}
	return meaning(defs)
}

// parts lists a type's definitions: it may be partial, or opened again.
func (d *Def) parts() []*Def {
	f := d.file
	if d.local || f.reach == inFile {
		return []*Def{d}
	}
	return filter(f.named(d.ownerName(), d.Base()), func(p *Def) bool {
		return p == d || p.Name == d.Name && p.Kind == d.Kind && p.file.family == f.family && (f.reach == everywhere ||
			f.reach == inFolder && p.file.home() == f.home() ||
			f.reach == inNamespace && slices.Equal(p.file.imported().namespaces, f.imported().namespaces))
	})
}

func (f *file) superAt(d *Def) value {
	var v value
	for _, t := range f.selfAt(d).defs {
		for _, base := range t.supertypes() {
			if !base.known {
				return value{}
			}
			v.known, v.defs = true, append(v.defs, base.defs...)
		}
	}
	return v
}

type selection struct {
	family, module, name string
	from                 *Def
}

// member finds a name in a module, or in a type and its bases.
func (f *file) member(of value, name string) value {
	if !of.known {
		return value{}
	}
	for _, t := range of.defs {
		if v := t.member(name); v.known {
			v.receiver = of.defs
			return v
		}
	}
	switch {
	case len(of.defs) > 0 && f.isGo: // by way of something embedded
		return value{known: true, instance: true, receiver: of.defs}
	case strings.HasPrefix(of.module, "/") && !of.instance && (len(of.defs) == 0 || len(f.layout().files[of.module]) > 0),
		len(of.defs) == 0 && of.module != "" && !of.instance:
		return f.once(selection{f.family, of.module, name, nil}, func() value { return f.exported(of.module, name) })
	case len(of.defs) > 0:
		return value{receiver: of.defs}
	}
	return value{known: true, instance: true, module: path.Join(of.module, name), generic: of.generic || !f.isGo}
}

// once remembers a selection. While it is being made, it is unknown.
func (r *Resolver) once(key selection, find func() value) value {
	v, done := r.selected[key]
	if !done {
		r.selected[key] = value{}
		v = find()
		r.selected[key] = v
	}
	return v
}

func (d *Def) member(name string) value {
	f := d.file
	return f.once(selection{name: name, from: d}, func() value {
		if own := d.own(name); len(own) > 0 {
			return meaning(own)
		} else if !d.hasMembers() {
			return value{}
		} else if fields := f.field(d, name); len(fields) > 0 {
			return meaning(fields)
		}
		bases := d.supertypes()
		for n, i := range d.baseTokens() {
			if f.isGo && f.at(i) == name && d.body() >= 0 { // an embedded type is a field too
				return meaning([]*Def{{local: true, file: f, Symbol: chunker.Symbol{Name: name, Kind: chunker.Variable}, value: &bases[n]}})
			}
		}
		var found value
		for _, base := range bases {
			for _, b := range base.defs {
				v := b.member(name)
				if v.known && slices.Contains(b.own(name), v.defs[0]) && f.isGo { // the shallowest wins
					return v
				} else if !found.known {
					found = v
				}
			}
		}
		return found
	})
}

// own lists a type's own members of a name, wherever they are defined.
func (d *Def) own(name string) []*Def {
	if d.local {
		return nil
	}
	f := d.file
	own := filter(f.named(d.Base(), name), func(m *Def) bool {
		if m.file.family != f.family || m.Kind == chunker.Extension || f.isGo && m.file.home() != f.home() ||
			m.parent == d && m.IsTitled() {
			return false
		}
		return m.parent == d || f.reach == everywhere && m.qualifier() == d.Name || slices.Contains(m.owners(), d)
	})
	if f.isGo && len(own) == 0 { // the symbols of a file that is too large to parse lack their receivers
		return filter(f.inPackage(name), func(m *Def) bool { return m.file.load().at(m.tok-1) == ")" && m.file.at(m.tok-2) == d.Base() })
	}
	return own
}

// owners lists the types of which a definition is a member.
func (d *Def) owners() []*Def {
	if d.parent != nil && d.parent.hasMembers() {
		return d.file.selfAt(d.parent).defs
	} else if d.parent == nil && d.qualifier() != "" {
		return d.file.typeNamed(d.qualifier(), d).defs
	}
	return nil
}

// field finds a type's member that is no symbol.
func (f *file) field(t *Def, name string) (found []*Def) {
	for _, spelling := range []string{name, "$" + name} {
		list := f.load().declared(spelling)
		from := sort.Search(len(list), func(n int) bool { return list[n].tok > t.tok })
		for _, l := range list[from:min(from+near, len(list))] {
			promoted := f.is(l.tok-1, "private public protected readonly") || f.is(l.tok-2, "private public protected readonly")
			if l.tok < t.end() && (l.to == 0 || promoted) && (!f.isGo || f.up(l.tok) == t.body()) {
				found = append(found, &l.Def)
			}
		}
	}
	return found
}

// members lists, in order, the definitions of a name that belong to something.
func (r *Resolver) members(name string) (defs []*Def) {
	for owner, list := range r.byOwner(name) {
		if owner != "" {
			defs = append(defs, list...)
		}
	}
	slices.SortFunc(defs, compareDefs)
	return defs
}

func compareDefs(a, b *Def) int {
	if a.file != b.file {
		return strings.Compare(a.Path, b.Path)
	}
	return a.Line - b.Line
}
