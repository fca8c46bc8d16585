package xref

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/chunker"
)

// A module is named by a path with slashes. One that begins with a slash is a home: the place of a file or folder
// in the project. Any other is as the code spells it, and may be a namespace, the end of a home, or a dependency.

// layout is where the files of a family are.
type layout struct {
	files    map[string][]int  // by home; a folder is there too, if only with none
	byEnd    map[string]string // homes by the ends that an import can spell
	packages map[string]string // homes by the name in their manifest
	roots    map[string]bool   // the folders of those manifests
}

var manifestName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^module\s+"?|^name\s*=\s*"|"name"\s*:\s*")([^\s"]+)`)
})

func (f *file) layout() *layout {
	if l := f.layouts[f.dialect]; l != nil {
		return l
	}
	l := &layout{map[string][]int{}, map[string]string{}, map[string]string{}, map[string]bool{}}
	f.layouts[f.dialect] = l
	var homes []string
	for n := range f.corpus.Len() {
		name, language := f.corpus.File(n)
		if path.Base(name) == f.manifest {
			if m := manifestName().FindStringSubmatch(f.corpus.Text(n)); m != nil {
				l.packages[m[1]], l.roots[path.Dir(name)] = shorter(l.packages[m[1]], f.homeOf(path.Dir(name))), true
				l.packages[strings.ReplaceAll(m[1], "-", "_")] = l.packages[m[1]]
			}
		} else if dialectOf(language) == f.dialect {
			home := f.homeOfFile(name)
			for dir := home; l.files[dir] == nil; dir = path.Dir(dir) {
				l.files[dir], homes = []int{}, append(homes, dir)
			}
			l.files[home] = append(l.files[home], n)
		}
	}
	for _, home := range homes {
		for dir := path.Dir(home); f.reach == inFile && home != "/"; dir = path.Dir(dir) {
			// An import starts from a folder that is not itself a module.
			if end := strings.TrimPrefix(home[len(dir):], "/"); len(l.files[dir]) == 0 || dir == "/" {
				l.byEnd[end] = shorter(l.byEnd[end], home)
			}
			if dir == "/" {
				break
			}
		}
	}
	return l
}

// shorter chooses between two homes of one name, of which the deeper is likely a fixture or a copy.
func shorter(known, home string) string {
	if known != "" && len(known) <= len(home) {
		return known
	}
	return home
}

func (f *file) home() string {
	if f.place == "" {
		f.place = f.homeOfFile(f.path)
	}
	return f.place
}

func (d *dialect) homeOfFile(name string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
	if d.reach == inFolder || has(d.folderFiles, path.Base(stem)) {
		stem = path.Dir(name)
	}
	return d.homeOf(stem)
}

// homeOf leaves out the src folders, which most imports do not spell.
func (d *dialect) homeOf(place string) string {
	if d.reach == inFile {
		place = strings.ReplaceAll("/"+place+"/", "/src/", "/")
	}
	return path.Clean("/" + place)
}

// moduleAt names the module of an import's string.
func (f *file) moduleAt(i int) string {
	spec, l := cmp.Or(f.quoted(i), "?"), f.layout()
	if f.family == "lua" {
		spec = strings.ReplaceAll(spec, ".", "/")
	} else if spec[0] == '.' {
		home := f.homeOf(path.Join(path.Dir(f.path), spec))
		if l.files[home] == nil {
			home = f.homeOfFile(path.Join(path.Dir(f.path), spec))
		}
		return home
	}
	for name := spec; name != "." && name != "/"; name = path.Dir(name) {
		if home, ok := l.packages[name]; ok {
			return path.Join(home, spec[len(name):])
		}
	}
	first, rest, _ := strings.Cut(spec, "/")
	switch {
	case f.reach == inFolder:
		return f.folderOf(spec)
	case has("@ ~ # $lib src", first): // the usual aliases of a project's own root
		return cmp.Or(l.byEnd[rest], "/"+rest)
	case rest != "" || f.family == "lua":
		return cmp.Or(l.byEnd[spec], spec)
	}
	return spec
}

// folderOf finds a Go package that no go.mod accounts for: a vendored one, one of the standard
// library in its own tree, or any if the project is only a part of its module.
func (f *file) folderOf(spec string) string {
	l := f.layout()
	for _, home := range []string{path.Join("/", l.packages["std"], spec), "/vendor/" + spec} {
		if len(l.files[home]) > 0 && (l.packages["std"] != "" || !l.roots["."] || home != "/"+spec) {
			return home
		}
	}
	if first, _, _ := strings.Cut(spec, "/"); len(l.roots) > 0 || !strings.Contains(first, ".") {
		return spec
	}
	for rest := spec; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		if len(l.files["/"+rest]) > 0 {
			return "/" + rest
		}
	}
	if top := l.files["/"]; len(top) > 0 && f.file(top[0]).packageName() == packageName(spec) {
		return "/"
	}
	return spec
}

// packageName is that of a Go file, for its tests too.
func (f *file) packageName() string {
	return strings.TrimSuffix(f.load().at(1), "_test")
}

// root gives the module that a path of names begins with, at token i or in an import.
func (f *file) root(name string, i int) value {
	v := value{known: true, module: name}
	if f.reach == everywhere {
		v.defs = f.topLevel(name, func(d *Def) bool { return d.hasMembers() })
	}
	if f.nestsPackage {
		v.defs = f.inOwnNamespace(name)
	}
	if f.reach != inFile {
		return v
	}
	l := f.layout()
	if f.pathRoots == "" {
		v.module = cmp.Or(l.byEnd[name], name)
		return v
	}
	switch child := path.Join(f.home(), name); {
	case name == "crate":
		dir := path.Dir(f.path)
		for dir != "." && !l.roots[dir] && path.Base(dir) != "src" {
			dir = path.Dir(dir)
		}
		v.module = f.homeOf(dir)
	case name == "self", name == "super" && f.inModule(i):
		v.module = f.home()
	case name == "super":
		v.module = path.Dir(f.home())
	case l.files[child] != nil:
		v.module = child
	default:
		v.module, v.defs = cmp.Or(l.packages[name], name), filter(f.byName[name], (*Def).hasMembers)
	}
	return v
}

func (f *file) inModule(i int) bool {
	in := f.inside(i)
	for in != nil && in.Kind != chunker.Module {
		in = in.parent
	}
	return in != nil
}

// topLevel lists the family's top-level definitions of a name that keep accepts.
func (f *file) topLevel(name string, keep func(*Def) bool) []*Def {
	return filter(f.named("", name), func(d *Def) bool { return d.file.family == f.family && d.Kind != chunker.Extension && keep(d) })
}

// exported finds a name in a module. It is unknown if the module is the project's and seems to lack it.
func (f *file) exported(module, name string) value {
	v := value{known: true, module: path.Join(module, name)}
	if module[0] != '/' {
		dotted := strings.ReplaceAll(v.module, "/", ".")
		v.defs = filter(f.named(lastPart(module, "/"), name), func(d *Def) bool { return f.reach == everywhere && d.Name == dotted })
		if len(v.defs) == 0 && f.namespace != "" && f.reach != inFolder {
			v.defs = f.topLevel(name, func(d *Def) bool { return d.file.isIn(module) })
		}
		return v
	}
	l := f.layout()
	if name == "super" {
		return value{known: true, module: path.Dir(module)}
	}
	v.defs = f.topLevel(name, func(d *Def) bool { return d.file.home() == module })
	if len(v.defs) > 0 || f.reach == inFolder {
		return v
	}
	for _, n := range l.files[module] {
		if passed := f.file(n).passesOn(name); passed.known {
			if len(l.files[v.module]) > 0 { // a module may share its name with what it offers
				passed.module = v.module
			}
			return passed
		}
	}
	if name == defaultExport {
		v.module = module
	}
	v.known = l.files[v.module] != nil
	return v
}

// isIn reports whether the file declares a namespace. C++ nests them, and they can be named from anywhere within.
func (f *file) isIn(namespace string) bool {
	return slices.ContainsFunc(f.imported().namespaces, func(own string) bool {
		return own == namespace || f.reach == everywhere && lastPart(own, "/") == lastPart(namespace, "/")
	})
}

func (f *file) inWildcards(name string) value {
	for _, p := range f.imported().wildcards {
		if v := f.member(f.follow(p), name); v.known &&
			(len(v.defs) > 0 || f.reach == inFile && strings.HasPrefix(v.module, "/")) {
			return v
		}
	}
	return value{}
}
