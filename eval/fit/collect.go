package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unique"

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
	set, variation string
	mode           retrieve.Mode
	weight         float64
	lines          []eval.Target // the right lines, where they are known
	query          *retrieve.Query
	candidates     []*retrieve.Candidate
	table          *features.Table
	unranked       bool // the ranking does not learn from it
	stray          bool // it has no answer
	reported       bool // its results are measured
}

// packed reports whether a pack is made for the sample.
func (s *sample) packed() bool { return s.mode == "" && !s.stray }

func (s *sample) request() retrieve.Request {
	req := retrieve.PackRequest(s.Query)
	req.Mode, req.ForPack = s.mode, s.packed()
	return req
}

// Rerank records what a real search hands to its reranker.
func (s *sample) Rerank(_ context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	s.query, s.candidates, s.table, s.lines = q, candidates, features.Measure(q, candidates), nil
	for _, c := range candidates {
		if s.gain(c) > 0 {
			s.findLines(c)
		}
		var text unique.Handle[string] // many samples have the same files
		if s.reported {
			read, _ := c.Text()
			text = unique.Make(read)
		} else {
			text, c.Symbols = unique.Make(""), nil
		}
		c.Hits, c.Text = nil, func() (string, error) { return text.Value(), nil }
	}
	return errRecorded
}

// errRecorded ends a search that has nothing more to give.
var errRecorded = errors.New("recorded")

// findLines takes the labelled lines of a right file. A question that has
// none, but names something that the file defines, is taken to mean that definition.
func (s *sample) findLines(c *retrieve.Candidate) {
	for _, t := range s.Places() {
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

// variations teach what the sets' own queries cannot: to rank in a whole repository, to choose lines
// for a short query, and to do without words or without vectors.
func variations(c eval.Case, set string) []*sample {
	samples := []*sample{
		{Case: c, set: set, weight: 1, reported: true},
		{Case: c, set: set, variation: "bm25", mode: retrieve.BM25, weight: 0.3, reported: true, unranked: true},
		{Case: c, set: set, variation: "dense", mode: retrieve.Dense, weight: 1, reported: true},
	}
	if whole := c; c.Root != "" {
		whole.Root = ""
		samples = append(samples, &sample{Case: whole, set: set, variation: "whole repository", weight: 0.5, reported: true})
	}
	if title, _, ok := strings.Cut(strings.TrimSpace(c.Query), "\n"); ok {
		c.Query = title
		samples = append(samples, &sample{Case: c, set: set, variation: "title only", weight: 0.3})
	}
	return samples
}

// readSets scales the weight of each sample by scale, and by a number after its set's name and a colon.
func readSets(sets []string, scale float64) (samples []*sample, err error) {
	for _, argument := range sets {
		set, number, _ := strings.Cut(argument, ":")
		weight, err := strconv.ParseFloat(cmp.Or(number, "1"), 64)
		if err != nil || !(weight >= 0) {
			return nil, fmt.Errorf("%s: the weight after the colon is not a number of 0 or more", argument)
		}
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
				s.weight *= weight * scale
				samples = append(samples, s)
			}
		}
	}
	return samples, nil
}

// fromHistory makes up to count samples of a repository's commits. It takes those
// that read most like a task, and none that one of its sets was made from. The ranking is no better for learning from them.
func fromHistory(ctx context.Context, corpora []*eval.Corpus, count int) (samples []*sample) {
	cases, _ := eval.FromGit(ctx, corpora[0].Repository, 4*count) // a repository without history adds none
	slices.SortStableFunc(cases, func(a, b eval.Case) int { return min(len(b.Query), 150) - min(len(a.Query), 150) })
	for _, c := range cases {
		c.Repo = corpora[0].Cases[0].Repo
		c.Relevant = slices.DeleteFunc(c.Relevant, func(t eval.Target) bool {
			return retrieve.RoleOf(t.Path, chunker.LanguageOf(t.Path, nil)) != retrieve.Implementation
		})
		known := slices.ContainsFunc(corpora, func(corpus *eval.Corpus) bool { return corpus.Revision == c.Commit })
		if len(samples) < count && !known && len(c.Relevant) >= 1 && len(c.Relevant) <= 3 && len(c.Places()) <= 14 {
			samples = append(samples, &sample{Case: c, set: "history", weight: 0.5, unranked: true})
		}
	}
	return samples
}

// collect measures the samples, and history more from each of their repositories.
func collect(ctx context.Context, all []*sample, repos string, history int) ([]*sample, error) {
	embedder, err := embed.Open(ctx, embed.Default, embed.Options{Insist: true})
	if err != nil {
		return nil, err
	}
	byRepo := map[string][]*sample{}
	for _, s := range all {
		byRepo[s.Repo] = append(byRepo[s.Repo], s)
	}
	groups := slices.SortedFunc(maps.Values(byRepo), func(a, b []*sample) int { return cmp.Or(len(b)-len(a), cmp.Compare(a[0].Repo, b[0].Repo)) })
	err = parallel.Each(ctx, len(groups), func(ctx context.Context, i int) error {
		corpora, err := corporaOf(ctx, groups[i], repos)
		if err == nil && history > 0 {
			groups[i] = append(groups[i], fromHistory(ctx, corpora, history)...)
			corpora, err = corporaOf(ctx, groups[i], repos)
		}
		if err != nil {
			return err
		}
		return measure(ctx, groups[i], corpora, embedder)
	})
	return slices.Concat(groups...), err
}

// corporaOf gives each case the number of its sample as its id.
func corporaOf(ctx context.Context, samples []*sample, repos string) ([]*eval.Corpus, error) {
	cases := make([]eval.Case, len(samples))
	for i, s := range samples {
		cases[i] = s.Case
		cases[i].ID = strconv.Itoa(i)
	}
	return eval.Corpora(ctx, cases, ".", repos)
}

// measure takes one repository's commits in order, so that each index is an update of the last.
func measure(ctx context.Context, samples []*sample, corpora []*eval.Corpus, embedder embed.Embedder) error {
	dir, err := os.MkdirTemp("", "lode-fit-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, corpus := range corpora {
		ix, err := corpus.Open(ctx, index.Options{Dir: dir, Embedder: func(context.Context) (embed.Embedder, error) { return embedder, nil }})
		if err != nil {
			return err
		}
		for _, c := range corpus.Cases {
			number, _ := strconv.Atoi(c.ID)
			searcher := retrieve.Searcher{Source: &retrieve.Local{Index: ix}, Reranker: samples[number]}
			if _, failure := searcher.Search(ctx, samples[number].request()); !errors.Is(failure, errRecorded) {
				err = cmp.Or(err, failure)
			}
		}
		ix.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
