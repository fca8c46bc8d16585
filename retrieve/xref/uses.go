package xref

import (
	"context"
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

func (f *file) useThrough(i int, base string) Use {
	u := f.use(i, false)
	u.Via = strings.TrimPrefix(base+"."+f.at(i), ".")
	return u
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

	leads   []lead
	uses    []Use
	onLine  map[[2]int]int // the place in uses, by file and line
	certain int            // how many of them are
}

// lead is a name that the target goes by: its own, or one that a module exports it as.
type lead struct {
	name   string
	module *file // whose default export it is
}

func (r *Resolver) search(ctx context.Context, q query) ([]Use, error) {
	t := target{query: q, is: map[*Def]bool{}, dispatches: map[*Def]bool{}, onLine: map[[2]int]int{}}
	t.path = strings.NewReplacer("::", "/", ".", "/", `\`, "/").Replace(q.name)
	t.leads = []lead{{name: Base(q.name)}}
	for _, d := range q.defs {
		t.is[d], t.leads[0].name = true, d.Base()
	}
	for n := 0; n < len(t.leads) && n < near && t.leads[n].name != ""; n++ { // following a lead may give more
		if err := t.follow(ctx, r, t.leads[n]); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(t.uses, func(a, b Use) int { return a.rank() - b.rank() })
	return t.uses, nil
}

// follow reads the files that may spell a lead, until the target has enough uses.
func (t *target) follow(ctx context.Context, r *Resolver, l lead) error {
	const batch = 64 // files
	var numbers []int
	spelled := l.name
	if l.module != nil {
		numbers, spelled = l.module.importers(), "" // each calls it what it likes
	} else {
		numbers = slices.Clone(r.corpus.Mentioning(l.name))
	}
	for part := range slices.Chunk(slices.DeleteFunc(numbers, func(n int) bool { return !t.reaches(r, n) }), batch) {
		if t.limit >= 0 && t.certain >= t.limit {
			break
		}
		files, err := r.loadSpelling(ctx, part, spelled, t.skim)
		if err != nil {
			return err
		}
		for _, f := range files {
			t.read(f, l)
		}
	}
	return nil
}

// read notes a file's uses by way of a lead, and the names that it exports the target as.
func (t *target) read(f *file, l lead) {
	for _, i := range f.spellings(l.name) {
		if next := (lead{name: f.exportedAs(i)}); next.name != "" && t.isAmong(f.resolve(i).defs) {
			if next.name == defaultExport {
				next.module = f
			}
			if !slices.Contains(t.leads, next) {
				t.leads = append(t.leads, next)
			}
		}
		if f.defined[i] != nil || t.keep != nil && !t.keep(f, i) {
			continue
		}
		// Under another name, what may be anything is most likely something else.
		if u, ok := t.judge(f, i); ok && (u.Certain || l == t.leads[0]) {
			t.add(u)
		}
	}
}

func (t *target) isAmong(defs []*Def) bool {
	return slices.ContainsFunc(defs, func(d *Def) bool { return t.is[d] })
}

// add keeps the surest use on each line.
func (t *target) add(u Use) {
	place := [2]int{u.file.number, u.Line}
	n, seen := t.onLine[place]
	switch {
	case !seen:
		t.onLine[place], t.uses = len(t.uses), append(t.uses, u)
	case u.rank() < t.uses[n].rank():
		t.uses[n] = u
	default:
		return
	}
	if u.Certain {
		t.certain++
	}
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
	return d.file.isGo && d.Base()[0] < 0x80 && !isCapital(d.Base())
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
	for alias, bound := range f.imported().names {
		if alias != name && slices.ContainsFunc(bound, func(b binding) bool { return len(b.members) > 0 && b.members[len(b.members)-1] == name }) {
			found = append(found, f.find(alias)...)
		}
	}
	slices.Sort(found)
	return found
}
