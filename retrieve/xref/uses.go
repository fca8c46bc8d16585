package xref

import (
	"context"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/lode/lode/chunker"
)

// Use is a line that refers, or may refer, to a definition.
type Use struct {
	Path, Language string
	Line           int
	In             *Def // the innermost symbol around it, or nil
	Certain        bool
	// Via is the method of an interface or a base type that the line names, and that may dispatch to the definition.
	Via string

	file *file
	tok  int
}

// Text is the line.
func (u Use) Text() string {
	if lines := u.file.split(); u.Line <= len(lines) {
		return lines[u.Line-1]
	}
	return ""
}

func (f *file) use(i int, certain bool) Use {
	return Use{Path: f.path, Language: f.language, Line: f.line(i), In: f.inside(i), Certain: certain, file: f, tok: i}
}

// Site is the line of the definition itself.
func (d *Def) Site(certain bool) Use {
	return Use{Path: d.Path, Language: d.file.language, Line: d.Line, In: d, Certain: certain, file: d.file, tok: d.tok}
}

// rank puts certain uses first, and last those through a base type.
func (u Use) rank() int {
	if u.Certain {
		return 0
	} else if u.Via == "" {
		return 1
	}
	return 2
}

// Uses finds the lines that use any of defs, which are all called name, certain ones first. Without defs, name is
// taken for a field or for something of a dependency. It may stop once it has limit certain uses, unless that is negative.
func (r *Resolver) Uses(ctx context.Context, name string, defs []*Def, limit int) ([]Use, error) {
	return r.withConstructions(ctx, query{name: name, defs: defs, limit: limit})
}

// query is a search for uses.
type query struct {
	name  string
	defs  []*Def
	limit int
	skim  skimmer                   // if set, narrows the files to read
	keep  func(f *file, i int) bool // if set, narrows the tokens to judge
}

// withConstructions is search that takes a call of a type for a use of its constructor.
func (r *Resolver) withConstructions(ctx context.Context, q query) ([]Use, error) {
	uses, err := r.search(ctx, q)
	isOther := func(d *Def) bool { return !d.isConstructor() || d.qualifier() != q.defs[0].qualifier() }
	if err != nil || len(q.defs) == 0 || slices.ContainsFunc(q.defs, isOther) {
		return uses, err
	}
	uses = slices.DeleteFunc(uses, func(u Use) bool { return !u.Certain }) // every type has one of that name
	more, err := r.search(ctx, query{name: q.defs[0].ownerName(), defs: q.defs[0].owners(), limit: q.limit, keep: (*file).isCall})
	return append(uses, more...), err
}

// target is what a search looks for, and has learnt of it.
type target struct {
	query
	path       string // the name, with slashes between its parts
	is         map[*Def]bool
	dispatches map[*Def]bool // by the receiver's type
	bases      map[string]bool
}

func (r *Resolver) search(ctx context.Context, q query) (uses []Use, err error) {
	const batch = 64 // files
	t := target{query: q, is: map[*Def]bool{}, dispatches: map[*Def]bool{}}
	t.path = strings.NewReplacer("::", "/", ".", "/", `\`, "/").Replace(q.name)
	word, certain := Base(q.name), 0
	for _, d := range q.defs {
		t.is[d], word = true, d.Base()
	}
	numbers := slices.DeleteFunc(slices.Clone(r.corpus.Mentioning(word)), func(n int) bool { return !t.reaches(r, n) })
	for part := range slices.Chunk(numbers, batch) {
		files, err := r.loadSpelling(ctx, part, word, q.skim)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			for _, u := range t.usesIn(f, word) {
				if u.Certain {
					certain++
				}
				uses = append(uses, u)
			}
		}
		if q.limit >= 0 && certain >= q.limit {
			break
		}
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return a.rank() - b.rank() })
	return uses, nil
}

// usesIn gives the surest use on each line.
func (t *target) usesIn(f *file, word string) (uses []Use) {
	for _, i := range f.spellings(word) {
		if f.defined[i] != nil || t.keep != nil && !t.keep(f, i) {
			continue
		}
		u, ok := t.judge(f, i)
		switch last := len(uses) - 1; {
		case !ok:
		case last < 0 || uses[last].Line != u.Line:
			uses = append(uses, u)
		case u.rank() < uses[last].rank():
			uses[last] = u
		}
	}
	return uses
}

// Base is the last part of a qualified name.
func Base(name string) string {
	if i := strings.LastIndexAny(name, `.:#\`); i > 0 && i < len(name)-1 {
		if name[i] == '#' && name[i-1] == '.' { // a private member, as in Type.#count
			i--
		}
		return name[i+1:]
	}
	return name
}

// reaches reports whether a file could use the target, going by its path and language alone.
func (t *target) reaches(r *Resolver, n int) bool {
	name, language := r.corpus.File(n)
	d := dialectOf(language)
	return chunker.ClassOf(language) == chunker.Code && (len(t.defs) == 0 || slices.ContainsFunc(t.defs, func(def *Def) bool {
		return def.file.isRelated(language) && (!def.isPackagePrivate() || d.homeOfFile(name) == def.file.home())
	}))
}

// isRelated reports whether code in a language can name what the file defines.
func (f *file) isRelated(language string) bool {
	return language == f.language || f.family != "" && dialectOf(language).family == f.family || has(glue, language) ||
		has(glue, f.language)
}

func (d *Def) isPackagePrivate() bool {
	return d.file.closed && d.Base()[0] < 0x80 && !isCapital(d.Base())
}

// spellings lists, in order, the tokens that spell a name or an alias that it is imported by.
func (f *file) spellings(name string) []int {
	if !f.beginsWord(name[0]) || f.wordEnd(name, 1) < len(name) { // such as an operator
		var found []int
		for at := range wholeWords(f.code, name) {
			found = append(found, sort.Search(len(f.list), func(i int) bool { return int(f.list[i].end) > at }))
		}
		return slices.DeleteFunc(found, func(i int) bool {
			return f.inside(i) != nil && f.inside(i).Line == f.line(i) && f.inside(i).Base() == name
		})
	}
	found := f.find(name)
	for alias, p := range f.imported().names {
		if alias != name && len(p.members) > 0 && p.members[len(p.members)-1] == name {
			found = append(found, f.find(alias)...)
		}
	}
	slices.Sort(found)
	return found
}

// judge decides whether token i uses the target.
func (t *target) judge(f *file, i int) (Use, bool) {
	if !f.isWord(i) {
		return f.use(i, false), true
	}
	v := f.resolve(i)
	if len(t.defs) == 0 {
		return t.judgeByName(f, i, v)
	}
	if f.isLabel(i) && (!f.closed || len(v.defs) == 0 || v.defs[0].Kind != chunker.Variable) {
		return Use{}, false
	}
	switch {
	case slices.ContainsFunc(v.defs, func(d *Def) bool { return t.is[d] }):
		return f.use(i, true), true
	case len(v.defs) > 0 && v.defs[0].local && f.isMember(i) &&
		f.moduleValues: // a field, to which the function may be assigned
		return f.use(i, false), slices.ContainsFunc(t.defs, func(d *Def) bool { return d.parent == nil && d.qualifier() != "" && len(d.owners()) == 0 })
	case len(v.defs) > 0:
		u := f.use(i, false)
		u.Via = strings.TrimPrefix(v.defs[0].qualifier()+"."+f.at(i), ".")
		return u, len(v.receiver) > 0 && !f.is(i-2, f.super) && !f.is(i-4, f.super) && t.dispatchesFrom(v.receiver[0])
	case v.known && v.instance && !f.closed && !f.is(i-2, f.super) && t.foreignBases()[path.Dir(v.module)]:
		u := f.use(i, false)
		u.Via = path.Base(path.Dir(v.module)) + "." + f.at(i)
		return u, true
	case v.known && !(f.extensions && f.isMember(i)):
		return Use{}, false
	}
	return f.use(i, false), slices.ContainsFunc(t.defs, func(d *Def) bool { return f.couldMean(i, d) && (!v.known || d.isExtension()) })
}

func (t *target) judgeByName(f *file, i int, v value) (Use, bool) {
	full := v.module
	if len(v.defs) > 0 && !v.defs[0].local {
		return Use{}, false
	} else if len(v.receiver) > 0 && v.known {
		full = v.receiver[0].Base() + "/" + f.at(i)
		if owner := v.defs[0].parent; owner != nil && !strings.HasSuffix("/"+full, "/"+t.path) {
			full = owner.Base() + "/" + f.at(i)
		}
	}
	certain := strings.HasSuffix("/"+full, "/"+t.path)
	return f.use(i, certain), certain || !strings.Contains(t.path, "/") || !v.known && f.isMember(i) || f.isLabel(i)
}

// dispatchesFrom reports whether a receiver declared as that type may be of the target's.
func (t *target) dispatchesFrom(receiver *Def) bool {
	may, done := t.dispatches[receiver]
	if !done && (!receiver.file.closed || receiver.isInterface()) {
		may = slices.ContainsFunc(t.defs, func(d *Def) bool {
			return d.isCallable() && !d.isConstructor() &&
				slices.ContainsFunc(d.owners(), func(owner *Def) bool { return owner.isA(receiver) })
		})
		t.dispatches[receiver] = may
	}
	return may
}

// foreignBases names the types from outside the project that the target's types extend or implement.
func (t *target) foreignBases() map[string]bool {
	if t.bases == nil {
		t.bases = map[string]bool{}
		for _, d := range filter(t.defs, (*Def).isCallable) {
			for _, owner := range d.owners() {
				for _, ancestor := range owner.ancestors() {
					for _, base := range ancestor.supertypes() {
						t.bases[base.module] = len(base.defs) == 0
					}
				}
			}
		}
	}
	return t.bases
}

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
	case f.isMember(i) && !isMember && !d.isExtension() && !d.isInLiteral() && !f.mayBeModule(i-2, d):
		return false
	case !f.isMember(i) && isMember && !f.implicitSelf && (d.parent == nil || d.parent.Kind != chunker.Module):
		return false
	}
	return f.takes(i, d)
}

// isInLiteral reports a function of an object or a table that has no name.
func (d *Def) isInLiteral() bool {
	return d.file.moduleValues && d.file.load().at(d.file.up(d.tok)) == "{" && d.file.is(d.tok-1, "{ , async")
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
	return isPath && !isType && !f.closed &&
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
	return given == len(wanted) || f.closed && given == 1 && len(wanted) > 1 && f.at(f.partner(i+1)-1) == ")"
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
		f.family == "ruby" && has("Object Kernel String Array Hash Integer Symbol", d.parent.Name))
}
