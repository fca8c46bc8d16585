package retrieve

import (
	"slices"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve/thesaurus"
)

const (
	// namedShare is how much of a query, by idf, one path and name must have for it to be in the code's own words.
	namedShare   = 0.5
	relatedTerms = 80
)

// isLoose reports a short query that describes code and does not use its names. best are the likeliest files.
func (q *Query) isLoose(best []*Candidate) bool {
	whole := 0.0
	for i, t := range q.Terms {
		if t.Kind != Word {
			continue
		}
		if t.CodeLike || q.IsName() && !q.Lacks(&q.Terms[i]) {
			return false
		}
		whole += t.FileIDF
	}
	return q.Mode == Hybrid && !slices.ContainsFunc(best, func(c *Candidate) bool { return q.named(c) >= namedShare*whole })
}

// named is the greatest idf of the query's words that a file's path and the names in one of its pieces have together.
func (q *Query) named(c *Candidate) float64 {
	inPath, inNames := 0.0, make([]float64, len(c.Pieces))
	counted := make([]bool, len(q.Terms))
	for _, h := range slices.Backward(c.Hits) { // the path's come last
		switch t := q.Terms[h.Term]; {
		case t.Kind != Word || counted[h.Term]:
		case h.Field == index.Path:
			inPath, counted[h.Term] = inPath+t.FileIDF, true
		case h.Field == index.Names:
			inNames[h.Piece] += t.FileIDF
		}
	}
	return inPath + slices.Max(inNames)
}

// widened is the query with the terms that code may have for what it describes.
func (q *Query) widened() *Query {
	var stems []string
	for _, word := range words.Identifiers(strings.ToLower(q.Title)) {
		if stem := words.Stem(word); !stopWords()[word] && !slices.Contains(stems, stem) {
			stems = append(stems, stem)
		}
	}
	wide := *q
	wide.Loose, wide.Globs, wide.Terms = true, q.asked.Globs, slices.Clone(q.Terms)
	for _, r := range thesaurus.Related(stems, relatedTerms) {
		if !wide.has(r.Stem) {
			wide.Terms = append(wide.Terms, Term{Text: r.Stem, Kind: Related, Strength: r.Strength})
		}
	}
	return &wide
}
