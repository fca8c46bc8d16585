package xref

import (
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// What a name may mean when it cannot be resolved. A real use must not be ruled out here.

// couldMean reports whether the word at i, of which nothing is known, may refer to a definition.
func (f *file) couldMean(i int, d *Def) bool {
	if f.family == "" || d.file.family == "" {
		return d.file.isRelated(f.language)
	}
	isMember, imports := d.qualifier() != "", f.imported().paths[i] != nil
	switch {
	case d.file.family != f.family, d.isPackagePrivate() && d.file.home() != f.home(), d.file != f && d.isHidden():
		return false
	case d.isCallable() && f.at(i+1) == "::" && f.at(i+2) != "<",
		d.isCallable() && f.at(i-1) == "." && f.family == "rust" && !f.isCall(i): // a field
		return false
	case imports:
		return !isMember || f.implicitSelf || d.parent == nil ||
			d.parent.Kind != chunker.Type && d.parent.Kind != chunker.Extension
	case f.isMember(i) && !isMember && !d.isExtension() && !d.isHandedOn() && !f.mayBeModule(i-2, d):
		return false
	case !f.isMember(i) && isMember && !f.implicitSelf && (d.parent == nil || d.parent.Kind != chunker.Module):
		return false
	}
	return f.takes(i, d)
}

// mayBeModule reports whether the operand that ends at i could be the module of a top-level definition.
// A variable seldom holds one, unless it is called after it.
func (f *file) mayBeModule(i int, d *Def) bool {
	if !f.isWord(i) {
		return f.family == "script" && f.at(f.partner(i)+1) == "await" // (await import("a")).name
	} else if f.moduleValues && strings.EqualFold(strings.TrimLeft(f.at(i), "_$"), lastPart(d.file.home(), "/")) {
		return true
	}
	first := f.pathStart(i)
	isPath := !f.isMember(first) && !f.is(first, f.self) &&
		!slices.ContainsFunc(f.resolve(first).defs, func(d *Def) bool { return d.local })
	isType := slices.ContainsFunc(f.resolve(i).defs, func(d *Def) bool { return d.Kind == chunker.Type })
	return isPath && !isType && !f.isGo &&
		(f.moduleValues || f.at(i+1) != "." && f.at(i+1) != "->" || d.hasMembers() || f.reach == inNamespace)
}

// takes reports whether a function accepts as many arguments as the call at i gives, if it is one.
func (f *file) takes(i int, d *Def) bool {
	if !f.fixedArity || !d.file.fixedArity || !d.isCallable() || d.parameters() < 0 || f.at(i+1) != "(" {
		return f.at(i+1) == "(" || !d.isCallable() || f.language != "java" || f.at(i-1) == "::" || f.imported().paths[i] != nil
	}
	given, wanted := len(f.items(i+1)), d.file.items(d.parameters())
	if len(wanted) > 0 && d.file.at(d.file.end(wanted[len(wanted)-1], "...")) == "..." {
		return given >= len(wanted)-1
	}
	return given == len(wanted) || f.isGo && given == 1 && len(wanted) > 1 && f.at(f.partner(i+1)-1) == ")"
}

// isExtension reports a function that may have been added to a dependency's type.
func (d *Def) isExtension() bool {
	f := d.file.load()
	switch {
	case !f.extensions || d.hasMembers():
		return false
	case f.family == "jvm":
		return f.at(d.tok-1) == "." || f.language == "scala"
	case f.family == "csharp":
		return f.at(d.parameters()+1) == "this"
	}
	return d.parent != nil && (f.is(d.parent.tok-1, "trait protocol") ||
		d.parent.Kind == chunker.Extension && len(d.owners()) == 0 ||
		has(f.builtins, d.parent.Name))
}

// fewGuesses is how many definitions a name may have for each to be a possible callee.
const fewGuesses = 3

func (f *file) guesses(i int) []*Def {
	if len(f.byOwner(f.at(i))) > 4*fewGuesses || len(f.named("", f.at(i))) > 4*fewGuesses {
		return nil
	}
	defs := filter(append(f.members(f.at(i)), f.named("", f.at(i))...), func(d *Def) bool { return f.couldMean(i, d) })
	if len(defs) > fewGuesses {
		return nil
	}
	return defs
}
