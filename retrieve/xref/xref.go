// Package xref finds what the names in code refer to, without a compiler or the project's dependencies. It follows
// scopes, imports and declared types over a file's tokens, and reads only the files that a question leads to.
// What it cannot follow is unknown, and a use through something unknown is possible rather than certain.
//
// A search (uses.go) finds the tokens that spell a name, and resolves each to a [value]: a bare word by its scopes
// (names.go), and a member by the value of what it is selected from (expressions.go, members.go). The value then
// decides whether the token is a use (judge.go). dialects.go has what differs between languages.
//
// Its names may change in any release.
package xref

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/parallel"
)

// Corpus is the files among which names are resolved. They are numbered from 0.
type Corpus interface {
	Len() int
	File(n int) (path, language string)
	Symbols(n int) []chunker.Symbol
	// Text is empty for a file that cannot be read. It is called from several goroutines.
	Text(n int) string
	// Defining and Mentioning list at least the files that define or spell a name. Uses come in the order of the latter.
	Defining(name string) []int
	Mentioning(name string) []int
}

// Resolver remembers what it has read of a corpus. It is not safe for concurrent use.
type Resolver struct {
	corpus   Corpus
	files    map[int]*file
	symbols  map[string]map[string][]*Def // by own name, and then by that of the owner
	layouts  map[*dialect]*layout
	selected map[selection]value // see once
	nesting  int                 // of the values being worked out
}

// New does no work until it is asked.
func New(corpus Corpus) *Resolver {
	return &Resolver{corpus, map[int]*file{}, map[string]map[string][]*Def{}, map[*dialect]*layout{}, map[selection]value{}, 0}
}

// Def is a definition: one of a file's symbols or, within the package, a field or a local name too.
type Def struct {
	chunker.Symbol
	Path string

	file   *file
	parent *Def
	tok    int      // its name, once the file is loaded
	local  bool     // it is none of the symbols
	value  *value   // of a variable
	bases  *[]value // of a type

	handedOn *bool // see isHandedOn
}

type file struct {
	*Resolver
	tokens
	number         int
	path, language string
	place          string // see home
	defs           []*Def
	byName, byBase map[string][]*Def

	text    func() string
	loading sync.Once
	lines   []string
	around  []*Def              // the innermost at each line
	defined map[int]*Def        // by the token of its name
	locals  map[string][]*local // see declared
	meant   map[int]value       // see resolve
	header  *header             // see imported

	typeParameters map[string]bool
}

func (r *Resolver) file(n int) *file {
	if f := r.files[n]; f != nil {
		return f
	}
	f := &file{Resolver: r, number: n, text: sync.OnceValue(func() string { return r.corpus.Text(n) })}
	f.path, f.language = r.corpus.File(n)
	f.dialect, r.files[n] = dialectOf(f.language), f
	symbols := r.corpus.Symbols(n)
	defs := make([]Def, len(symbols))
	var open []*Def
	for i, s := range symbols {
		defs[i], open = Def{Symbol: s, Path: f.path, file: f, tok: -1}, open[:min(s.Depth, len(open))]
		if len(open) > 0 {
			defs[i].parent = open[len(open)-1]
		}
		f.defs, open = append(f.defs, &defs[i]), append(open, &defs[i])
	}
	return f
}

// load reads the file's tokens. Several files may load at once.
func (f *file) load() *file {
	f.loading.Do(func() {
		text := f.text()
		code := chunker.CodeOf(f.path, unsafe.Slice(unsafe.StringData(text), len(text)))
		f.tokens = tokenize(f.dialect, unsafe.String(unsafe.SliceData(code), len(code)))
		f.around = make([]*Def, strings.Count(text, "\n")+2)
		f.byName, f.defined, f.locals, f.meant = map[string][]*Def{}, map[int]*Def{}, map[string][]*local{}, map[int]value{}
		f.typeParameters = map[string]bool{}
		for _, d := range f.defs {
			for line := d.StartLine; line <= min(d.EndLine, len(f.around)-1); line++ {
				f.around[line] = d
			}
			d.tok = f.nameToken(d)
			if d.Kind != chunker.Extension && d.tok >= 0 { // a test may be called after what it tests, in a string
				f.defined[d.tok], f.byName[d.Name] = d, append(f.byName[d.Name], d)
			}
		}
	})
	return f
}

// nameToken finds a symbol's name on its line, where a function's may also be that of its receiver or result.
func (f *file) nameToken(d *Def) int {
	found, name, first := -1, d.Base(), f.onLine(d.Line)
	for i := first; i < first+near && f.line(i) == d.Line; i++ {
		switch {
		case f.at(i) != name || f.defined[i] != nil:
			continue
		case !d.isCallable() || f.is(i+1, "( < [") && f.at(f.up(i)) != "(":
			return i
		case found < 0:
			found = i
		}
	}
	return found
}

// loadSpelling loads, on all cores, those of some files that spell a name, at a place that skim accepts if it is given.
// Without a name, it loads them all.
func (r *Resolver) loadSpelling(ctx context.Context, numbers []int, name string, skim skimmer) ([]*file, error) {
	files := make([]*file, len(numbers))
	for i, n := range numbers {
		files[i] = r.file(n)
	}
	err := parallel.Each(ctx, len(files), func(_ context.Context, i int) error {
		if name == "" {
			files[i].load()
			return nil
		}
		text := files[i].text()
		for at := range wholeWords(text, name) {
			if skim == nil || skim(files[i], text[max(at-4*near, 0):at], text[at+len(name):]) {
				files[i].load()
				return nil
			}
		}
		files[i] = nil
		return nil
	})
	return slices.DeleteFunc(files, func(f *file) bool { return f == nil }), err
}

// A skimmer judges a word by the raw text around it.
type skimmer func(f *file, before, after string) bool

// wholeWords yields the offsets of name in text.
func wholeWords(text, name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; name != ""; {
			i := strings.Index(text[at:], name)
			if i < 0 {
				return
			}
			start := at + i
			at = start + len(name)
			if (start == 0 || !chunker.IsWordByte(text[start-1])) && (at == len(text) || !chunker.IsWordByte(text[at])) &&
				!yield(start) {
				return
			}
		}
	}
}

// Defs lists the symbols of a file, in the corpus's order.
func (r *Resolver) Defs(n int) []*Def { return r.file(n).defs }

// IsTitled reports a block that a string names, as in `test("add", …)`. No code can refer to it.
func (d *Def) IsTitled() bool {
	f := d.file.load()
	first := f.onLine(d.Line)
	return d.tok < 0 && (f.isString(first+1) || f.at(f.pathEnd(first)+1) == "(" && f.isString(f.pathEnd(first)+2))
}

// Lines is the text of the definition's file.
func (d *Def) Lines() []string { return d.file.split() }

func (f *file) split() []string {
	if f.lines == nil {
		f.lines = strings.Split(f.text(), "\n")
	}
	return f.lines
}

// named lists the definitions of a name whose owner is called so; that of a top-level one is "".
func (r *Resolver) named(owner, name string) []*Def { return r.byOwner(name)[owner] }

func (r *Resolver) byOwner(name string) map[string][]*Def {
	if r.symbols[name] == nil {
		r.symbols[name] = map[string][]*Def{}
		for _, n := range r.corpus.Defining(name) {
			for _, d := range r.file(n).withBase(name) {
				r.symbols[name][d.ownerName()] = append(r.symbols[name][d.ownerName()], d)
			}
		}
	}
	return r.symbols[name]
}

func (f *file) withBase(name string) []*Def {
	if f.byBase == nil {
		f.byBase = make(map[string][]*Def, len(f.defs))
		for _, d := range f.defs {
			if d.Kind != chunker.Heading {
				f.byBase[d.Base()] = append(f.byBase[d.Base()], d)
			}
		}
	}
	return f.byBase[name]
}

// qualifier is the name of what the definition is a member of.
func (d *Def) qualifier() string {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(d.Name, d.Base()), "."), ".prototype")
	if name == "exports" || name == "module.exports" {
		return ""
	}
	return name
}

func (d *Def) ownerName() string { return lastPart(d.qualifier(), ".") }

func lastPart(name, separator string) string { return name[strings.LastIndex(name, separator)+1:] }

func (d *Def) isCallable() bool { return d.IsFunction() || d.Kind == chunker.Prototype }

func (d *Def) hasMembers() bool {
	return d.Kind == chunker.Type || d.Kind == chunker.Module || d.Kind == chunker.Extension
}

// inside is the innermost symbol around a token, or nil.
func (f *file) inside(i int) *Def { return f.around[f.line(i)] }

// end is the token after the definition.
func (d *Def) end() int { return d.file.load().onLine(d.EndLine + 1) }

func filter(defs []*Def, keep func(*Def) bool) (kept []*Def) {
	for _, d := range defs {
		if keep(d) {
			kept = append(kept, d)
		}
	}
	return kept
}
