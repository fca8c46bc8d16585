package xref

import (
	"path"
	"slices"
	"strings"
)

// header is what a file imports, and the packages that it declares.
type header struct {
	names      map[string][]binding
	paths      map[int]*importPath // by token, for every word of an import
	wildcards  []*importPath
	namespaces []string // with slashes between the parts
}

// importPath is a module and the members to select from it in turn. If module is empty, the first of them names it.
type importPath struct {
	module  string
	members []string
}

// binding is an import of a name, at a token.
type binding struct {
	importPath
	tok int
}

func (p importPath) with(member string) importPath {
	return importPath{p.module, append(slices.Clip(p.members), member)}
}

// defaultExport stands for what a module gives when no name is asked for.
const defaultExport = "default"

func (f *file) imported() *header {
	if f.header != nil {
		return f.header
	}
	f.load().header = &header{names: map[string][]binding{}, paths: map[int]*importPath{}}
	for keyword := range strings.FieldsSeq(f.namespace) {
		for _, i := range f.find(keyword) {
			if f.isWord(i+1) && f.at(i+1) != "object" && f.at(i-1) != "using" && !f.isMember(i) {
				var parts []string
				for j := i + 1; j <= f.pathEnd(i+1); j += 2 {
					parts, f.header.paths[j] = append(parts, f.at(j)), &importPath{module: "?"}
				}
				f.header.namespaces = append(f.header.namespaces, strings.Join(parts, "/"))
			}
		}
	}
	if f.nestsPackage && len(f.header.namespaces) > 1 {
		f.header.namespaces = []string{path.Join(f.header.namespaces...)}
	}
	for keyword := range strings.FieldsSeq(f.imports) {
		for _, i := range f.find(keyword) {
			if !f.isMember(i) {
				f.readImport(i)
			}
		}
	}
	return f.header
}

func (f *file) readImport(i int) {
	end, in := f.end(i+1, ";"), f.inside(i)
	switch keyword := f.at(i); {
	case f.reach == inFolder:
		for j := i + 1; j < end; j++ {
			if f.isString(j) {
				f.importPackage(j)
			}
		}
	case keyword == "require", f.at(i-1) == "await":
		quoted, name := i+1, i-2
		if f.at(i-1) == "await" { // await import("a")
			name--
		}
		if f.at(quoted) == "(" {
			quoted++
		}
		if !f.isString(quoted) || f.at(name+1) != "=" || end > f.past(i+1)+2 || f.at(f.past(i+1)) == "(" {
			return
		}
		module := importPath{module: f.moduleAt(quoted)}
		if f.at(name) == "}" {
			f.readNames(module, f.partner(name)+1, name, false)
		} else if member := f.past(i+1) + 1; member < end {
			f.bind(name, module.with(f.at(member)))
		} else if keyword == "import" {
			f.bind(name, module)
		} else {
			f.bind(name, module.with(defaultExport))
		}
	case f.family == "script":
		if f.isString(end-1) && f.at(end-2) == "from" {
			f.readNames(importPath{module: f.moduleAt(end - 1)}, i+1, end-2, false)
		}
	case !f.startsLine(i) && !f.is(i-1, "; { pub ) global") || f.is(i+1, "( var") ||
		f.at(i+3) == "=" && f.isWord(i+2) && !f.startsLine(i+2): // no import
	case f.is(i, f.mixins) && in != nil && in.hasMembers():
	case keyword == "from":
		list, from := f.end(i+1, "import"), importPath{}
		dots := f.code[f.get(i+1).start:]
		if up := len(dots) - len(strings.TrimLeft(dots, ".")); up > 0 {
			from.module = f.homeOf(path.Join(path.Dir(f.path), strings.Repeat("../", up-1)))
		}
		for j := i + 1; j < list; j++ {
			if f.isWord(j) {
				from = from.with(f.at(j))
				f.header.paths[j] = new(from)
			}
		}
		f.readNames(from, list+1, end, false)
	case f.at(i+2) == "=":
		f.bind(i+1, f.readNames(importPath{}, i+3, end, true))
	default:
		f.readNames(importPath{}, i+1, end, f.is(i, f.opens))
	}
}

// readNames reads a list of paths, such as `a.b as c, d::{e, *}`, and returns the last. With opens, each is a wildcard.
func (f *file) readNames(prefix importPath, from, to int, opens bool) importPath {
	p, to := prefix, min(to, len(f.list))
	for i := from; i < to; i = f.past(i) {
		last := i+1 == to || f.at(i+1) == ","
		switch {
		case f.at(i) == ",":
			p = prefix
		case f.opener(i) && f.up(i) == f.up(from) && f.up(f.up(f.up(f.up(f.up(i))))) < 0:
			f.readNames(p, i+1, f.partner(i), opens)
		case f.is(i-1, "as => :") && i > from && f.isWord(i):
			f.bind(i, p)
		case f.is(i, "* _") && last:
			f.header.wildcards = append(f.header.wildcards, new(p))
		case !f.isWord(i) || f.is(i, "as type static function const") && !last && !f.isMember(i+2):
		case f.at(i+1) == ":" && f.family == "elixir": // an option
			if f.at(i) == "as" {
				f.bind(i+2, f.readNames(prefix, from, i-1, true))
			}
			return p
		default:
			if f.family == "script" && f.at(f.up(i)) != "{" {
				p = p.with(defaultExport)
			} else if f.at(i) != "self" || len(p.members) == 0 {
				p = p.with(f.at(i))
			}
			f.header.paths[i] = new(p)
			switch {
			case last && opens:
				f.header.wildcards = append(f.header.wildcards, new(p))
			case last && f.family == "python" && f.isMember(i): // import a.b gives a
				f.bindAs(p.members[0], i, importPath{members: p.members[:1]})
			case last && f.at(i) == "self" && len(p.members) > 0:
				f.bindAs(p.members[len(p.members)-1], i, p)
			case last:
				f.bind(i, p)
			}
		}
	}
	return p
}

func (f *file) bind(i int, p importPath) {
	f.header.paths[i] = &p
	f.bindAs(f.at(i), i, p)
}

func (f *file) bindAs(name string, i int, p importPath) {
	if len(f.header.names[name]) < near {
		f.header.names[name] = append(f.header.names[name], binding{p, i})
	}
}

// importedAs gives what an imported name stands for at token i. Of several imports, those of the innermost definition
// around i count, and of those, such as an import and its fallback, the first that leads into the project.
func (f *file) importedAs(name string, i int) value {
	bound := f.imported().names[name]
	for in := f.inside(i); len(bound) > 1; in = in.parent {
		own := slices.DeleteFunc(slices.Clone(bound), func(b binding) bool { return f.inside(b.tok) != in })
		if len(own) > 0 {
			bound = own
		}
		if len(own) > 0 || in == nil {
			break
		}
	}
	for _, b := range bound {
		if v := f.follow(&b.importPath); len(v.defs) > 0 {
			return v
		}
	}
	return f.follow(&bound[0].importPath)
}

// importPackage reads a Go import, whose path is at i.
func (f *file) importPackage(i int) {
	spec := f.quoted(i)
	p := importPath{module: f.moduleAt(i)}
	switch {
	case f.at(i-1) == ".":
		f.header.wildcards = append(f.header.wildcards, &p)
	case f.isWord(i-1) && f.at(i-1) != "import":
		f.bind(i-1, p)
	default:
		f.bindAs(packageName(spec), i, p)
	}
}

// packageName guesses what a Go package calls itself.
func packageName(spec string) string {
	name := path.Base(spec)
	if len(name) > 1 && name[0] == 'v' && strings.Trim(name[1:], "0123456789") == "" {
		name = path.Base(path.Dir(spec))
	}
	name, _, _ = strings.Cut(strings.TrimSuffix(strings.TrimPrefix(name, "go-"), "-go"), ".")
	return name
}

func (f *file) quoted(i int) string {
	return strings.Trim(f.text()[f.get(i).start:f.get(i).end], "\"'`")
}

// follow gives what an import stands for.
func (f *file) follow(p *importPath) value {
	v, members := value{known: true, module: p.module}, p.members
	if p.module == "" && len(members) > 0 {
		v, members = f.root(members[0], -1), members[1:]
	}
	for n, member := range members {
		// Within a path, a module comes before the function that is called after it.
		if child := path.Join(v.module, member); n < len(members)-1 && f.reach == inFile && len(f.layout().files[child]) > 0 {
			v = value{known: true, module: child}
		} else {
			v = f.member(v, member)
		}
	}
	return v
}
