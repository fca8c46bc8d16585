package main

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/eval"
	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/rerank/features"
	"github.com/lode/lode/retrieve"
)

// sample is a query with its candidates measured.
type sample struct {
	eval.Case
	group      string // the set, and how the case was varied
	weight     float64
	lines      []eval.Target // the right lines, where they are known
	query      *retrieve.Query
	candidates []*retrieve.Candidate
	table      *features.Table
}

// Rerank records what a real search hands to its reranker.
func (s *sample) Rerank(_ context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	s.query, s.candidates, s.table = q, candidates, features.Measure(q, candidates)
	for _, c := range candidates {
		text := ""
		if s.gain(c) > 0 { // of any other file, scoring needs only the pieces' sizes
			text, _ = c.Text()
			s.findLines(c)
		}
		c.Hits, c.Symbols, c.Text = nil, nil, func() (string, error) { return text, nil }
	}
	return errRecorded
}

// errRecorded ends a search that has nothing more to give.
var errRecorded = errors.New("recorded")

// findLines takes the labelled lines of a right file. A question that has
// none, but names something that the file defines, is taken to mean that definition.
func (s *sample) findLines(c *retrieve.Candidate) {
	for _, t := range s.Relevant {
		if t.StartLine > 0 {
			s.lines = append(s.lines, t)
		} else if t.Path == path.Join(s.Root, c.Path) {
			for _, symbol := range c.Symbols {
				if symbol.Kind != chunker.Extension && symbol.Kind != chunker.Prototype && s.names(symbol) {
					s.lines = append(s.lines, eval.Target{Path: t.Path, StartLine: symbol.Line, EndLine: symbol.Line})
				}
			}
		}
	}
}

func (s *sample) names(symbol chunker.Symbol) bool {
	return symbol.Is(s.Query) || strings.Contains(s.Query, symbol.Base()) && slices.ContainsFunc(s.query.Terms, func(t retrieve.Term) bool {
		return t.CodeLike && t.Text == index.DefinitionTerm(symbol.Base())
	})
}

// gain is how much of an answer a candidate is.
func (s *sample) gain(c *retrieve.Candidate) float64 {
	inFile := func(t eval.Target) bool { return s.Holds(eval.Target{Path: t.Path}, c.Path, 0, 0) }
	switch {
	case slices.ContainsFunc(s.Relevant, inFile):
		return 1
	case slices.ContainsFunc(s.Secondary, inFile):
		return 0.5
	}
	return 0
}

// variations teach the model for short queries what the sets' own short
// queries cannot: to rank in a whole repository, and to choose lines.
func variations(c eval.Case, set string) []*sample {
	samples := []*sample{{Case: c, group: set, weight: 1}}
	if whole := c; c.Root != "" {
		whole.Root = ""
		samples = append(samples, &sample{Case: whole, group: set + ", whole repository", weight: 0.5})
	}
	if title, _, ok := strings.Cut(strings.TrimSpace(c.Query), "\n"); ok {
		c.Query = title
		samples = append(samples, &sample{Case: c, group: set + ", title only", weight: 0.3})
	}
	return samples
}

func collect(ctx context.Context, sets []string, repos, cache string) ([]*sample, error) {
	var samples []*sample
	var cases []eval.Case
	byID := map[string]*sample{}
	for _, set := range sets {
		file, err := os.Open(set)
		if err != nil {
			return nil, err
		}
		read, err := eval.ReadSet(set, file)
		file.Close()
		if err != nil {
			return nil, err
		}
		for _, c := range read {
			for _, s := range variations(c, strings.TrimSuffix(filepath.Base(set), ".jsonl")) {
				s.ID = s.group + ": " + s.ID
				samples, cases, byID[s.ID] = append(samples, s), append(cases, s.Case), s
			}
		}
	}
	corpora, err := eval.Corpora(ctx, cases, ".", repos)
	if err != nil {
		return nil, err
	}
	embedder, err := embed.Open(ctx, embed.Default, embed.Options{Insist: true})
	if err != nil {
		return nil, err
	}
	if cache == "" {
		if cache, err = os.MkdirTemp("", "lode-fit-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(cache)
	}
	err = parallel.Each(ctx, len(corpora), func(ctx context.Context, i int) error {
		ix, err := corpora[i].Open(ctx, index.Options{
			Dir:      filepath.Join(cache, corpora[i].Revision),
			Embedder: func(context.Context) (embed.Embedder, error) { return embedder, nil },
		})
		if err != nil {
			return err
		}
		defer ix.Close()
		for _, c := range corpora[i].Cases {
			searcher := retrieve.Searcher{Source: &retrieve.Local{Index: ix}, Reranker: byID[c.ID]}
			if _, err := searcher.Search(ctx, retrieve.Request{Query: c.Query, Limit: eval.Depth}); err != nil && !errors.Is(err, errRecorded) {
				return err
			}
		}
		return nil
	})
	return samples, err
}
