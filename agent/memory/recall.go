package memory

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/philippgille/chromem-go"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/text/textsize"
)

const (
	maxRecalled = 5    // facts for one task, beside those for every task
	maxQuery    = 2000 // bytes of a task: a long one would share words with every fact
	factFraming = 6    // tokens
)

// The least score of a fact that bears on a task, with vectors and without.
// Both were chosen on testdata/relevance.txt.
const minScore, minWordScore = 0.4, 0.1

// subject is the start of task, without the words that any task may have.
func subject(task string) string {
	common := strings.Fields("add write fix make create implement change update remove new code function file")
	return strings.Join(slices.DeleteFunc(strings.Fields(textsize.Head(task, maxQuery)), func(word string) bool {
		return slices.Contains(common, strings.ToLower(word))
	}), " ")
}

// InForce lists the facts that a model may be told, which are none while memory is off.
func (s *Store) InForce() ([]Fact, error) {
	v, err := s.load()
	if err != nil || v.isOff() {
		return nil, err
	}
	return v.live(""), nil
}

// Relevant picks from facts the few that bear on task and fit in so many tokens, and keeps their order.
func (s *Store) Relevant(ctx context.Context, facts []Fact, task string, tokens int) []Fact {
	var general, particular []Fact
	for _, fact := range facts {
		if fact.Always {
			general = append(general, fact)
		} else {
			particular = append(particular, fact)
		}
	}
	slices.Reverse(general)
	m, least := s.newMatcher(ctx, particular), minScore
	if m.vectors == nil {
		least = minWordScore
	}
	near := m.nearest(ctx, subject(task), least, maxRecalled)

	picked, used := map[string]bool{}, 0
	take := func(facts []Fact, limit int) {
		for _, fact := range facts {
			if size := textsize.EstimateTokens(fact.Text) + factFraming; !picked[fact.ID] && used+size <= limit {
				picked[fact.ID], used = true, used+size
			}
		}
	}
	take(general, tokens/2) // neither kind crowds the other out
	take(near, tokens)
	take(general, tokens)
	return slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { return !picked[f.ID] })
}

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
	matches, asked, meanings := make([]match, len(m.facts)), gistOf(text), m.meanings(ctx, text)
	for i, fact := range m.facts {
		var shared, all float64
		for term := range m.gists[i].terms {
			weight := 1 / math.Sqrt(float64(m.having[term]))
			all += weight
			if asked.terms[term] {
				shared += weight
			}
		}
		matches[i] = match{Fact: fact, words: shared / max(all, 1), meaning: meanings[i]}
	}
	return matches
}

// meanings has the cosine of text with each fact, or 0 where there is no vector.
func (m *matcher) meanings(ctx context.Context, text string) []float64 {
	meanings := make([]float64, len(m.facts))
	if m.vectors == nil || m.vectors.Count() == 0 {
		return meanings
	}
	if vector, err := m.embedder.Query(ctx, gistText(text)); err == nil && !isZero(vector) {
		results, _ := m.vectors.QueryEmbedding(ctx, vector, m.vectors.Count(), nil, nil) // the words still count
		for _, result := range results {
			i, _ := strconv.Atoi(result.ID)
			meanings[i] = float64(result.Similarity)
		}
	}
	return meanings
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
