// Package exact finds every line that matches a regular expression or a literal text. It reads the files themselves,
// so it misses nothing for want of an index, which only spares it parsing them for their symbols.
//
// Its names may change in any release.
package exact

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/retrieve"
)

// Request is a search. Only Pattern is required.
type Request struct {
	Pattern      *Pattern
	Globs, Langs []string // as in [retrieve.Request]
	// Paths, unless nil, are searched in place of the project's files, even if they are ignored.
	Paths []string
	// Limit is the most results that are wanted, or 0 for all.
	Limit int
	// OnePerFile gives one result for each file, and spends no time on parsing for its symbol.
	OnePerFile bool
}

// Found is the outcome of a search.
type Found struct {
	Request
	Files    []*File  // all that match, the best first
	Lines    int      // that match, in all
	Searched int      // files
	Unread   []string // files that are too large, or could not be read

	shown []*File // those that the results come from
}

// File is a file with matching lines.
type File struct {
	Path, Language string
	Role           retrieve.Role
	Generated      bool // lock files and bundles too
	HasKey         bool // its lines are those of the file with the key starred out
	Lines          []Line
	Defines        Definition       // the best of its lines'
	Symbols        []chunker.Symbol // may be missing past the request's limit

	text     string // of the matching lines
	entry    files.Entry
	hash     uint64
	unparsed bool
}

// Line is a matching line.
type Line struct {
	Number  int
	Defines Definition

	start, end int32 // in File.text
}

// Text is that of one of the file's lines.
func (f *File) Text(l Line) string { return f.text[l.start:l.end] }

// Search looks through the files that the index lists, lock files and bundles too, but for secret ones.
func Search(ctx context.Context, ix *index.Index, req Request) (*Found, error) {
	if req.Limit < 0 {
		return nil, fmt.Errorf("%w: the number of results must be above 0, not %d", retrieve.ErrBadRequest, req.Limit)
	}
	filter := retrieve.Request{Globs: req.Globs, Langs: req.Langs}
	if err := filter.CheckFilters(); err != nil {
		return nil, err
	}
	var entries []files.Entry
	if len(req.Paths) != 1 { // for more, the listing's stamps make reading quicker
		var err error
		if entries, err = ix.Entries(ctx); err != nil {
			return nil, err
		}
	}
	s := &scan{index: ix, pattern: req.Pattern, langs: filter.Langs}
	defer s.close()
	found := s.run(ctx, chosen(entries, req))
	found.Request = req
	rank(found.Files)
	if found.shown = within(found.Files, req); !req.OnePerFile {
		s.parse(ctx, found.shown, entries)
		rank(found.shown)
	}
	return found, ctx.Err()
}

// chosen gives those of the project's files that a request is for.
func chosen(all []files.Entry, req Request) []files.Entry {
	if req.Paths != nil {
		named := make([]files.Entry, len(req.Paths))
		for i, path := range req.Paths {
			named[i].Path = path
			if at, listed := slices.BinarySearchFunc(all, named[i], files.ByPath); listed {
				named[i] = all[at]
			}
		}
		all = named
	}
	if len(req.Globs) == 0 {
		return all
	}
	filter := retrieve.Request{Globs: retrieve.EscapeNames(req.Globs, func(text string) bool {
		return slices.ContainsFunc(all, func(e files.Entry) bool { return strings.Contains(e.Path, text) })
	})}
	return slices.DeleteFunc(slices.Clone(all), func(e files.Entry) bool { return !filter.Admits(e.Path, "") })
}

// within gives the first of the ranked files, which are enough for the request's limit.
func within(ranked []*File, req Request) []*File {
	results := 0
	for i, f := range ranked {
		if req.Limit > 0 && results >= req.Limit {
			return ranked[:i]
		}
		if results++; !req.OnePerFile && !f.leads() {
			results += len(f.Lines) - 1
		}
	}
	return ranked
}

// Results gives the matching lines, up to the limit: first those where an implementation defines a name that the
// pattern spells out or matches whole, and then the rest, file by file.
func (f *Found) Results() iter.Seq[retrieve.Result] {
	return func(yield func(retrieve.Result) bool) {
		given := 0
		for _, leading := range []bool{true, false} {
			for _, file := range f.shown {
				if leading && !file.leads() || !leading && file.leads() && f.OnePerFile {
					continue
				}
				for result := range file.results(leading) {
					if given++; !yield(result) || given == f.Limit {
						return
					} else if f.OnePerFile {
						break
					}
				}
			}
		}
	}
}

// results gives either the lines that lead all results, or the others.
func (f *File) results(leading bool) iter.Seq[retrieve.Result] {
	return func(yield func(retrieve.Result) bool) {
		r := retrieve.Result{Path: f.Path, Language: f.Language, Score: f.score()}
		if leading {
			r.Score = 1
		}
		around := enclosing{rest: f.Symbols}
		for _, line := range f.Lines {
			if (f.leads() && line.Defines == WholeName) != leading {
				continue
			}
			r.StartLine, r.EndLine, r.Text = line.Number, line.Number, f.Text(line)
			r.Symbol = around.at(r.StartLine)
			if !yield(r) {
				return
			}
		}
	}
}

// enclosing names the innermost symbol around each of a rising series of lines.
type enclosing struct {
	rest []chunker.Symbol
	open []*chunker.Symbol
}

func (e *enclosing) at(line int) string {
	for ; len(e.rest) > 0 && e.rest[0].StartLine <= line; e.rest = e.rest[1:] {
		e.open = append(e.open, &e.rest[0])
	}
	for ; len(e.open) > 0; e.open = e.open[:len(e.open)-1] {
		if last := e.open[len(e.open)-1]; last.EndLine >= line {
			return last.Name
		}
	}
	return ""
}
