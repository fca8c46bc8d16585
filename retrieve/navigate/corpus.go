package navigate

import (
	"cmp"
	"context"
	"slices"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/xref"
)

// corpus lets a resolver read a snapshot of the index.
type corpus struct {
	snapshot *index.Snapshot
	resolver *xref.Resolver
	roles    map[int]retrieve.Role
	err      error // the first in reading the index
}

// withCorpus calls use as [index.Index.Use] does.
func withCorpus(ctx context.Context, ix *index.Index, use func(context.Context, *corpus) error) error {
	return ix.Use(ctx, func(ctx context.Context, snapshot *index.Snapshot) error {
		c := &corpus{snapshot: snapshot, roles: map[int]retrieve.Role{}}
		c.resolver = xref.New(c)
		err := use(ctx, c)
		return cmp.Or(err, c.err)
	})
}

func (c *corpus) Len() int { return len(c.snapshot.Files) }

func (c *corpus) File(n int) (path, language string) {
	return c.snapshot.Files[n].Path, c.snapshot.Files[n].Language
}

func (c *corpus) Symbols(n int) []chunker.Symbol {
	return c.snapshot.Outline(&c.snapshot.Files[n]).Symbols
}

func (c *corpus) Text(n int) string {
	text, _ := c.snapshot.Text(&c.snapshot.Files[n]) // it fails only for a file that is being written this very moment
	return text
}

func (c *corpus) Defining(name string) []int {
	return c.filesWith(index.Names, index.DefinitionTerm(name))
}

func (c *corpus) Mentioning(name string) []int {
	var analyzer words.Analyzer
	term := ""
	for _, identifier := range words.Identifiers(name) {
		if terms := analyzer.Terms(identifier); len(terms) > 0 {
			term = terms[len(terms)-1]
		}
	}
	return c.filesWith(index.Body, term)
}

// filesWith lists the files that have a term, or all if it is empty, implementations first.
func (c *corpus) filesWith(field index.Field, term string) (files []int) {
	postings, err := c.snapshot.Postings(field, term)
	c.err = cmp.Or(c.err, err)
	for _, p := range postings {
		files = append(files, int(p.File))
	}
	for n := 0; term == "" && n < c.Len(); n++ {
		files = append(files, n)
	}
	slices.Sort(files)
	files = slices.Compact(files)
	for _, n := range files {
		if _, known := c.roles[n]; !known {
			c.roles[n] = retrieve.RoleOf(c.File(n))
		}
	}
	slices.SortStableFunc(files, func(a, b int) int { return cmp.Compare(c.roles[a], c.roles[b]) })
	return files
}
