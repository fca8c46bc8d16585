package memory

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/philippgille/chromem-go"

	"github.com/lode/lode/index/embed"
)

// match is how near a fact is to a text.
type match struct {
	Fact
	words   float64 // the share of the fact's terms that the text has, with rare ones counting more
	meaning float64 // the cosine of their vectors, or 0 without an embedder
}

// matcher compares texts with some facts.
type matcher struct {
	facts    []Fact
	gists    []gist
	having   map[string]int // how many facts have each term
	embedder embed.Embedder
	vectors  *chromem.Collection // nil without an embedder
}

// newMatcher makes the vectors afresh, which is quicker than loading them. An
// embedder for which that is not so is left out, as is one that fails.
func (s *Store) newMatcher(ctx context.Context, facts []Fact) *matcher {
	m := &matcher{facts: facts, having: map[string]int{}}
	for i, fact := range facts {
		m.gists = append(m.gists, gistOf(fact.Text))
		for term := range m.gists[i].terms {
			m.having[term]++
		}
	}
	if s.embedder != nil && len(facts) > 0 {
		if embedder, err := s.embedder(ctx); err == nil && !embedder.Costly() {
			m.embedder = embedder
			m.vectors, _ = collect(ctx, embedder, facts)
		}
	}
	return m
}

func collect(ctx context.Context, embedder embed.Embedder, facts []Fact) (*chromem.Collection, error) {
	docs := make([]embed.Document, len(facts))
	for i, fact := range facts {
		docs[i].Text = gistText(fact.Text)
	}
	vectors, err := embedder.Documents(ctx, docs)
	if err != nil {
		return nil, err
	}
	// Without a function of its own, chromem would turn to a hosted service.
	collection, err := chromem.NewDB().CreateCollection("facts", nil, embedder.Query)
	if err != nil {
		return nil, err
	}
	for i, vector := range vectors {
		if !isZero(vector) {
			err = errors.Join(err, collection.AddDocument(ctx, chromem.Document{ID: strconv.Itoa(i), Embedding: vector}))
		}
	}
	return collection, err
}

// isZero knows the vector of a text without words, which has no direction.
func isZero(vector []float32) bool {
	return !slices.ContainsFunc(vector, func(x float32) bool { return x != 0 })
}

// compare has a match for each fact, in their order.
func (m *matcher) compare(ctx context.Context, text string) []match {
	matches, asked := make([]match, len(m.facts)), gistOf(text)
	for i, fact := range m.facts {
		var shared, all float64
		for term := range m.gists[i].terms {
			weight := 1 / math.Sqrt(float64(m.having[term]))
			if all += weight; asked.terms[term] {
				shared += weight
			}
		}
		matches[i] = match{Fact: fact, words: shared / max(all, 1)}
	}
	if m.vectors == nil || m.vectors.Count() == 0 {
		return matches
	}
	if vector, err := m.embedder.Query(ctx, gistText(text)); err == nil && !isZero(vector) {
		results, _ := m.vectors.QueryEmbedding(ctx, vector, m.vectors.Count(), nil, nil) // the words still count
		for _, result := range results {
			i, _ := strconv.Atoi(result.ID)
			matches[i].meaning = float64(result.Similarity)
		}
	}
	return matches
}

func (m match) score() float64 { return m.words + m.meaning }

// nearest lists up to limit facts whose score for text reaches least, the best first.
func (m *matcher) nearest(ctx context.Context, text string, least float64, limit int) []Fact {
	matches := slices.DeleteFunc(m.compare(ctx, text), func(m match) bool { return m.score() < least })
	slices.Reverse(matches) // of equals, the newer
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score(), a.score()) })
	var facts []Fact
	for _, match := range matches[:min(limit, len(matches))] {
		facts = append(facts, match.Fact)
	}
	return facts
}
