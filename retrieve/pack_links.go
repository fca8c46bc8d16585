package retrieve

import (
	"context"
	"slices"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve/xref"
)

const (
	linkShare     = 0.1     // of the best function's chance, for one that it calls or is called by
	fewLinks      = 3       // of more callers, or more helpers, none stands out
	maxLinkedFile = 1 << 18 // bytes; a larger file would take too long to read
)

// relinked corrects what a pack lists, which was ranked by how names are spelled. It adds the real callers and helpers
// of the best function, and drops those that only spell alike.
func relinked(rest []Span, best Span, results []Result) []Span {
	if len(rest) == 0 || best.file == nil || best.file.Size > maxLinkedFile {
		return rest
	}
	files := newResultFiles(best.file, results)
	resolver := xref.New(files)
	functions := slices.DeleteFunc(slices.Clone(resolver.Defs(0)), func(d *xref.Def) bool { return !d.IsFunction() || !best.overlaps(d) })
	if len(functions) == 0 || len(functions) > fewLinks {
		return rest
	}
	// These fail only when they are cancelled.
	helpers, _ := resolver.Callees(context.Background(), functions, 0)
	var callers []xref.Link
	for _, d := range functions {
		more, _ := resolver.Callers(context.Background(), d.Name, d.Declarations(), -1)
		callers = append(callers, more...)
	}

	links, chance := slices.Concat(callers, helpers), best.chance*linkShare
	rest = slices.DeleteFunc(rest, func(s Span) bool {
		name := chunker.Symbol{Name: s.Symbol}.Base()
		isNamesake := slices.ContainsFunc(functions, func(d *xref.Def) bool { return d.Base() == name })
		seemsLinked := spells(best.Text, name) ||
			slices.ContainsFunc(functions, func(d *xref.Def) bool { return spells(s.Text, d.Base()) })
		return s.chance <= chance && s.file != best.file && slices.Contains(files.list, s.file) && s.isFunction() &&
			seemsLinked && !isNamesake &&
			!slices.ContainsFunc(links, func(l xref.Link) bool { return s.overlaps(l.Def) })
	})
	for _, group := range [][]xref.Link{callers, helpers} {
		var linked []*xref.Def
		for _, l := range group {
			if l.Certain && l.Def != nil && !best.overlaps(l.Def) && l.Def.IsFunction() && !slices.Contains(linked, l.Def) {
				linked = append(linked, l.Def)
			}
		}
		for _, d := range linked {
			if len(linked) > fewLinks || slices.ContainsFunc(rest, func(s Span) bool { return s.overlaps(d) }) {
				continue
			}
			file := files.list[slices.IndexFunc(files.list, func(c *Candidate) bool { return c.Path == d.Path })]
			span := Span{Origin: file.Origin, Path: file.Path, Symbol: d.Name, file: file}.resized(d.Line, d.EndLine)
			span.chance = chance
			rest = append(rest, span)
		}
	}
	return rest
}

func (s Span) overlaps(d *xref.Def) bool {
	return d != nil && d.Path == s.Path && d.Line <= s.EndLine && s.StartLine <= d.EndLine
}

func (s Span) isFunction() bool {
	return s.file != nil && slices.ContainsFunc(s.file.Symbols, func(f chunker.Symbol) bool { return f.Name == s.Symbol && f.IsFunction() })
}

func spells(text, name string) bool {
	for _, word := range words.Identifiers(text) {
		if word == name {
			return true
		}
	}
	return false
}

// resultFiles is an [xref.Corpus] of the implementations among some results, which have been read already.
type resultFiles struct{ list []*Candidate }

func newResultFiles(first *Candidate, results []Result) resultFiles {
	list := []*Candidate{first}
	for _, r := range results {
		if c := r.file; c != nil && c.Origin == first.Origin && c.Role == Implementation && c.Size <= maxLinkedFile &&
			!slices.Contains(list, c) {
			list = append(list, c)
		}
	}
	return resultFiles{list}
}

func (r resultFiles) Len() int                           { return len(r.list) }
func (r resultFiles) File(n int) (path, language string) { return r.list[n].Path, r.list[n].Language }
func (r resultFiles) Symbols(n int) []chunker.Symbol     { return r.list[n].Symbols }
func (r resultFiles) Defining(name string) []int         { return r.Mentioning(name) }

func (r resultFiles) Text(n int) string {
	text, _ := r.list[n].Text() // a result was read from it
	return text
}

func (r resultFiles) Mentioning(string) (all []int) {
	for n := range r.list {
		all = append(all, n)
	}
	return all
}
