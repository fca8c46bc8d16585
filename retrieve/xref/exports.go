package xref

import (
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// What a module offers to others, and under which names.

// exportedAs is the name under which the word at i is offered to other modules, if a line says so: `export { a as b }`,
// `exports.b = a`, `export default a`, or in Python and Rust any `import a as b`.
func (f *file) exportedAs(i int) string {
	open, before := f.up(i), i-1
	if f.reach != inFile {
		return ""
	} else if f.family != "script" {
		if f.at(i+1) == "as" && f.imported().paths[i] != nil {
			return f.at(i + 2)
		}
		return ""
	}
	for f.is(before, "async function * abstract class") {
		before--
	}
	isWhole := f.defined[i] != nil || f.end(i, "; ,") == i+1
	isListed := f.at(open) == "{" && (f.at(open-1) == "export" || f.at(open-1) == "type" && f.at(open-2) == "export")
	inObject := f.at(open-1) == "=" && f.at(open-2) == "exports"
	switch {
	case isListed && f.at(i+1) == "as":
		return f.at(i + 2)
	case !isWhole:
	case isListed, inObject && f.is(before, "{ ,"):
		return f.at(i)
	case f.at(before) == defaultExport && f.at(before-1) == "export", f.at(before) == "=" && f.is(before-1, "export exports"):
		return defaultExport
	case inObject && f.at(before) == ":", f.at(before) == "=" && f.at(before-3) == "exports" && f.isMember(before-1):
		return f.at(before - 1)
	}
	return ""
}

// passesOn finds a name that a module offers without defining it at its top level.
func (f *file) passesOn(name string) value {
	if len(f.imported().names[name]) > 0 {
		return f.importedAs(name, -1)
	}
	marks := f.find(name)
	if name == defaultExport {
		marks = slices.Concat(marks, f.find("exports"), f.find("export"))
	}
	for _, mark := range marks {
		for i := mark - 2; i <= mark+3; i++ {
			if f.isName(i) && f.exportedAs(i) == name && len(f.resolve(i).defs) > 0 {
				return value{known: true, defs: f.resolve(i).defs, module: f.home()}
			}
		}
	}
	if name == defaultExport {
		return value{}
	} else if v := f.inWildcards(name); v.known || f.family == "python" || f.family == "rust" {
		return v
	}
	return meaning(filter(f.withBase(name), func(d *Def) bool { return d.parent == nil || d.parent.Kind == chunker.Variable })) // M.name
}

// importers lists at least the files that import this one: those that spell its name or that of its package, and
// if it stands for its folder, those within, which may say only "..".
func (f *file) importers() []int {
	l := f.layout()
	numbers := slices.Clone(f.corpus.Mentioning(path.Base(f.home())))
	if has(f.folderFiles, strings.TrimSuffix(path.Base(f.path), path.Ext(f.path))) || l.roots[path.Dir(f.path)] {
		for name, home := range l.packages {
			if home == f.homeOf(path.Dir(f.path)) {
				numbers = append(numbers, f.corpus.Mentioning(name)...)
			}
		}
		for home, files := range l.files {
			if strings.HasPrefix(home, f.homeOf(path.Dir(f.path))) {
				numbers = append(numbers, files...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(numbers)))
}

// isHandedOn reports a function that its file puts into an object under its own name, as in `return { name }`.
// Any object may then have it.
func (d *Def) isHandedOn() bool {
	f := d.file
	if d.handedOn == nil {
		d.handedOn = new(f.moduleValues && slices.ContainsFunc(f.load().find(d.Base()), func(i int) bool {
			if i == d.tok { // a method of an object or a table that has no name
				return f.at(f.up(i)) == "{" && f.is(i-1, "{ , async")
			}
			isShorthand := f.at(f.up(i)) == "{" && f.is(i-1, "{ ,") && f.is(i+1, ", }") && f.at(f.up(i)-1) != "export"
			return f.imported().paths[i] == nil && (isShorthand || f.is(i-1, ": =") && f.at(i-2) == d.Base() && !f.isCall(i))
		}))
	}
	return *d.handedOn
}
