package features

import (
	"math"
	"slices"

	"github.com/lode/lode/retrieve"
)

// asked is what is measured of the query as a whole. Unlike the measures of a file, none is relative to the best one's.
type asked struct {
	words, code, unknown float64 // counts: of its words, those written as code, and those that no file has
	chunks               float64 // in all the code

	// The best that any piece reaches.
	covered, named float64 // shares of the title's idf
	cosine         float64
	exact          bool // it has the query as typed
}

func (p *pool) measureQuery() asked {
	a := asked{chunks: float64(p.Corpus.Chunks)}
	for _, t := range p.terms {
		if t.Kind == retrieve.Word {
			a.words, a.code, a.unknown = a.words+1, a.code+is(t.CodeLike), a.unknown+is(p.Lacks(t.Term))
		}
	}
	for _, piece := range p.pieces {
		a.covered = max(a.covered, ratio(piece.body.covered, p.titleIDF))
		a.named = max(a.named, ratio(piece.names.covered+piece.file.path.covered, p.titleIDF))
		a.cosine = max(a.cosine, piece.Similarity)
		a.exact = a.exact || piece.hasName || piece.text.verbatim == 1 && !p.Long
	}
	return a
}

type topic struct {
	asked
	style     Style
	standsOut float64 // the best file's odds
}

// topicFeatures tell whether a query is about this code at all.
var topicFeatures = []feature[topic]{
	{name: "constant", measure: func(topic) float64 { return 1 }},
	{name: "is_loose", measure: func(t topic) float64 { return is(t.style == Loose) }},
	{name: "is_long", measure: func(t topic) float64 { return is(t.style == Long) }},
	{name: "words", measure: func(t topic) float64 { return math.Log1p(t.words) }},
	{name: "code_size", measure: func(t topic) float64 { return math.Log1p(t.chunks) / 3 }},
	{name: "unknown", measure: func(t topic) float64 { return 3 * ratio(t.unknown, t.words) }},
	{name: "any_unknown", measure: func(t topic) float64 { return is(t.unknown > 0 && t.style != Long) }},
	{name: "covered", measure: func(t topic) float64 { return 2 * t.covered }},
	{name: "named", measure: func(t topic) float64 { return 2 * min(t.named, 1) }},
	{name: "cosine", measure: func(t topic) float64 { return 5 * t.cosine }},
	{name: "no_vectors", measure: func(t topic) float64 { return is(t.cosine == 0) }},
	{name: "stands_out", measure: func(t topic) float64 { return 2 * t.standsOut }},
}

// TopicNames lists the measures that [Table.Topic] gives.
func TopicNames() []string { return names(topicFeatures) }

// Topic measures how well the query matches anything. The candidates must have their scores.
func (t *Table) Topic(candidates []*retrieve.Candidate) (values []float64) {
	odds := softmax(len(candidates), func(i int) float64 { return candidates[i].Score })
	for _, f := range topicFeatures {
		values = append(values, f.measure(topic{t.asked, t.Style, slices.Max(odds)}))
	}
	return values
}

// OnTopic is the chance that the query is about this code. It is 1 if the code has the query as it was typed,
// and for a search by vectors alone, which cannot tell.
func (t *Table) OnTopic(weights *Weights, candidates []*retrieve.Candidate) float64 {
	if t.Style == Dense || t.asked.exact {
		return 1
	}
	return logistic(Dot(weights.Topic, t.Topic(candidates)))
}

const weakBelow = 0.5

// IsWeak reports that the query is likelier to be about some other code than about this.
func (t *Table) IsWeak(weights *Weights, candidates []*retrieve.Candidate) bool {
	return t.OnTopic(weights, candidates) < weakBelow
}

func logistic(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }
