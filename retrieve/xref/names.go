package xref

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// What a word refers to, by the scopes around it.

// value is what a name or an expression stands for. The zero value is unknown.
// One that is known and has no defs is a module, or something from outside the project.
type value struct {
	known    bool
	defs     []*Def            // several for overloads, and for the parts of a type
	module   string            // as modules.go names it; for something of a dependency, with its name at the end
	instance bool              // of what defs or module name
	generic  bool              // it has type arguments
	item     *value            // of a collection
	receiver []*Def            // the types whose member it is
	argument func(n int) value // of a generic Go type
}

// foreign is a value of a built-in type or of a dependency's.
var foreign = value{known: true, instance: true}

// meaning is the value of some definitions, and unknown without any.
func meaning(defs []*Def) value { return value{known: len(defs) > 0, defs: defs} }

// resolve finds what the word at i refers to.
func (f *file) resolve(i int) value {
	v, done := f.meant[i]
	if done {
		return v
	}
	f.meant[i] = value{} // code may be circular
	name := f.at(i)
	isRooted := f.at(i-1) == `\` && (f.spaced(i-1) || !f.isWord(i-2)) ||
		f.at(i-1) == "::" && (!f.isOperand(i-2) && f.at(i-2) != ">" || f.spaced(i-1) && !f.startsLine(i-1))
	switch p := f.imported().paths[i]; {
	case f.defined[i] != nil:
		v = meaning([]*Def{f.defined[i]})
	case p != nil:
		v = f.follow(p)
		if f.reach == inFile && (f.is(i+1, f.access) || f.at(i+1) == "import") && len(f.layout().files[v.module]) > 0 {
			v.defs = nil // the module, and not the function that is called after it
		}
	case f.family == "":
		if defs := f.topLevel(name, func(d *Def) bool { return d.file.language == f.language }); len(defs) == 1 && !f.isMember(i) {
			v = meaning(defs)
		}
	case !f.isMember(i):
		v = f.lookup(name, i)
	case isRooted && f.valuePaths && f.at(i-1) == "::": // a reference to a function
		v = f.lookup(name, i)
	case isRooted:
		v = f.root(name, i)
		if len(v.defs) == 0 && !f.isMember(i+2) {
			v = f.unimported(name, i)
		}
	default:
		if v = meaning(f.byName[f.at(i-2)+"."+name]); !v.known || f.types != untyped && f.family != "script" ||
			f.isMember(i-2) {
			v = f.member(f.valueAt(i-2), name)
		}
	}
	f.meant[i] = v
	return v
}

// lookup finds a bare name as token i sees it, from the innermost scope outward.
func (f *file) lookup(name string, i int) value {
	l, in := visible(f.declared(name), i), f.inside(i)
	isPath := f.is(i+1, `:: \`) && f.at(i) == name
	switch {
	case isPath && has(f.pathRoots, name):
		return f.root(name, i)
	case has(f.self, name) && (l == nil || f.family == "rust" || l.parent != nil && f.up(l.tok) == l.parent.parameters()):
		return f.selfAt(in)
	case has(f.super, name):
		return f.superAt(in)
	case name[0] == '@':
		return f.member(f.selfAt(in), name)
	case l != nil && (l.tok == i || !f.hasOwnNamespace(i)):
		if f.assigns && l.outer != nil && l.outer.parent == l.parent && f.indent(l.tok) > f.indent(i) {
			return value{known: true, defs: []*Def{{local: true, file: f, Symbol: l.Symbol, value: &value{}}}} // either may hold
		}
		return meaning([]*Def{&l.Def})
	}
	for s := in; s != nil; s = s.parent {
		own := f.byName[s.Name+"."+name]
		if f.implicitSelf && (s.hasMembers() || s.parent == nil && s.qualifier() != "") {
			if v := f.member(f.selfAt(s), name); len(v.defs) > 0 && !v.defs[0].isConstructor() {
				return v
			}
		} else if len(own) > 0 && (s.Kind == chunker.Module || s.isCallable() || s == in && f.assigns && s.Line < f.line(i)) {
			return meaning(own)
		}
	}
	if own := f.byName[name]; len(own) > 0 && f.reach == inFile && (!isPath || own[0].hasMembers()) {
		return meaning(own)
	} else if len(f.imported().names[name]) > 0 {
		return f.importedAs(name, i)
	} else if v := f.nearby(name); v.known {
		return v
	}
	return f.unimported(name, i)
}

// hasOwnNamespace reports a use that no variable can hide: a path, or a call in a language that cannot call variables.
func (f *file) hasOwnNamespace(i int) bool {
	return f.at(i+1) == "::" && !f.valuePaths || f.at(i+1) == "(" && f.callsOnly
}

// nearby finds a top-level name that needs no import of its own.
func (f *file) nearby(name string) value {
	var defs []*Def
	switch f.reach {
	case inFolder:
		defs = filter(f.inPackage(name), func(d *Def) bool { return d.file == f || d.file.load().at(1) == f.at(1) })
	case inNamespace:
		defs = f.inOwnNamespace(name)
	case everywhere:
		defs = f.topLevel(name, func(d *Def) bool { return d.file == f || !d.isHidden() })
		if own := f.byName[name]; slices.ContainsFunc(own, (*Def).isHidden) {
			defs = own
		}
	case inFile:
	}
	if len(defs) > 0 {
		return meaning(defs)
	} else if v := f.inWildcards(name); v.known || f.reach != inNamespace {
		return v
	}
	return meaning(f.topLevel(name, func(d *Def) bool { return len(d.file.imported().namespaces) == 0 }))
}

// inOwnNamespace lists the top-level definitions of a name in the namespace that the file declares.
func (f *file) inOwnNamespace(name string) []*Def {
	for namespace := f.ownNamespace(); namespace != "."; namespace = path.Dir(namespace) {
		if defs := f.member(value{known: true, module: namespace}, name).defs; len(defs) > 0 || !f.seesOuter {
			return defs
		}
	}
	return nil
}

// ownNamespace is "." for a file that declares none.
func (f *file) ownNamespace() string { return append(slices.Clip(f.imported().namespaces), ".")[0] }

// inPackage lists the top-level definitions of a name in the file's folder.
func (f *file) inPackage(name string) []*Def {
	return f.member(value{known: true, module: f.home()}, name).defs
}

// unimported judges a name that no scope has.
func (f *file) unimported(name string, i int) value {
	h, qualifies := f.imported(), f.isMember(i+2)
	if f.isGo && qualifies { // a package may be called otherwise than its folder
		for _, bound := range h.names {
			if files := f.layout().files[bound[0].module]; len(files) > 0 && f.file(files[0]).packageName() == name {
				return f.follow(&bound[0].importPath)
			}
		}
		return value{}
	}
	if qualifies && f.reach == inNamespace {
		if v := f.namespaceAt(i); v.known {
			return v
		}
	}
	sealed := f.mustImport && (f.isGo || len(h.wildcards) == 0 && len(h.names) > 0)
	absent := !f.isDefined(name)
	switch {
	case name[0] == '$', f.isTypeParameter(name):
		return value{}
	case f.is(i+1, `:: \`) && !isCapital(name), f.at(i+1) == `\`:
		return f.root(name, i)
	case has(anyTypes, name) && absent:
		return value{}
	case (sealed || absent) && (!qualifies || isCapital(name)):
		return value{known: true, module: name}
	}
	return value{}
}

// isDefined reports whether any code of the file's family defines a name.
func (f *file) isDefined(name string) bool {
	return f.once(selection{family: f.family, name: name}, func() value {
		for _, list := range f.byOwner(name) {
			if slices.ContainsFunc(list, func(d *Def) bool { return d.file.family == f.family && d.Kind != chunker.Extension }) {
				return value{known: true}
			}
		}
		return value{}
	}).known
}

// namespaceAt finds the namespace that begins a path to one of the project's definitions. It may lie within the file's own.
func (f *file) namespaceAt(i int) value {
	for outer := f.ownNamespace(); ; outer = path.Dir(outer) {
		start := value{known: true, module: path.Join(outer, f.at(i))}
		for v, j := start, i+2; j < i+near && f.isMember(j) && f.isWord(j); j += 2 {
			v = f.member(v, f.at(j))
			if len(v.defs) > 0 {
				return start
			}
		}
		if outer == "." {
			return value{}
		}
	}
}

// isTypeParameter reports a name that looks like one, as T and TKey do, or that the file declares as one anywhere.
func (f *file) isTypeParameter(name string) bool {
	if !isCapital(name) {
		return false
	} else if len(name) <= 2 && name == strings.ToUpper(name) || name[0] == 'T' && isCapital(name[1:]) && !isCapital(name[2:]) {
		return true
	}
	is, done := f.typeParameters[name]
	if !done {
		is = slices.ContainsFunc(f.find(name), func(i int) bool {
			return f.is(i-1, "typename class") && f.is(i+1, ", > =") ||
				f.is(i-1, "< , [ where") && (f.is(i+1, "extends :") || f.at(i+1) == "<" && f.at(i+2) == ":") && !f.isGo ||
				f.isGo && f.at(f.up(i)) == "[" && f.typeFollows(i)
		})
		f.typeParameters[name] = is
	}
	return is
}

// isHidden reports a definition that other files cannot name.
func (d *Def) isHidden() bool {
	f := d.file.load()
	if f.family == "c" && (d.parent != nil || strings.HasPrefix(path.Ext(d.Path), ".h")) { // a member, or there to be included
		return false
	}
	for i := f.onLine(d.Line) - 4; i < d.tok; i++ {
		if f.line(i) >= max(d.StartLine, d.Line-1) && f.is(i, f.hides) && !f.is(i+1, ": (") {
			return true
		}
	}
	return false
}

func (d *Def) isConstructor() bool {
	return d.isCallable() && d.qualifier() != "" && !d.file.isGo && d.Base() == cmp.Or(d.file.constructor, d.ownerName())
}
