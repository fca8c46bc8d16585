package retrieve

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Arm is one way of ranking files, with its best ones in order.
type Arm struct {
	Name   string
	Weight float64
	Files  []FileRef
}

// FileRef names a file.
type FileRef struct{ Path, Language string }

const (
	fusionConstant = 30
	// Tests and docs repeat a query's words more than the code does, so each
	// kind has places of its own.
	implementationPlaces = 50
	otherPlaces          = 25
)

// fuse merges the arms by reciprocal rank, and keeps the best files.
func fuse(q *Query, arms []Arm) []*Candidate {
	byPath := map[string]*Candidate{}
	var all []*Candidate
	for _, arm := range arms {
		for i, f := range arm.Files {
			c := byPath[f.Path]
			if c == nil {
				c = &Candidate{Path: f.Path, Language: f.Language, Ranks: map[string]int{}}
				byPath[f.Path], all = c, append(all, c)
			}
			c.Ranks[arm.Name] = i + 1
			c.Fused += arm.Weight / float64(fusionConstant+i+1)
		}
	}
	slices.SortFunc(all, func(a, b *Candidate) int {
		return cmp.Or(cmp.Compare(b.Fused, a.Fused), strings.Compare(a.Path, b.Path))
	})

	places := map[bool]int{true: implementationPlaces, false: otherPlaces}
	spare := 0 // further places, for a request that needs many files
	if q.OnePerFile && q.Limit > implementationPlaces/2 || q.Limit > 100 {
		spare = q.Limit
	}
	return slices.DeleteFunc(all, func(c *Candidate) bool {
		c.Role = RoleOf(c.Path, c.Language)
		if places[c.Role == Implementation]--; places[c.Role == Implementation] >= 0 {
			return false
		}
		spare--
		return spare < 0
	})
}

// scoreByFusion scores files by their fused rank, and a file's pieces by their
// BM25 and similarity against the best of all.
func scoreByFusion(q *Query, candidates []*Candidate) {
	const sharpness = 8
	bestBM25, bestSimilarity := 1e-9, 1e-9
	for _, c := range candidates {
		for i, p := range c.Pieces {
			if c.Path == q.like.Path && p.StartLine == q.like.StartLine {
				c.Pieces[i].Score = math.Inf(-1)
				continue
			}
			bestBM25, bestSimilarity = max(bestBM25, p.BM25), max(bestSimilarity, p.Similarity)
		}
	}
	for _, c := range candidates {
		c.Score = sharpness * math.Log(c.Fused)
		for i := range c.Pieces {
			p := &c.Pieces[i]
			p.Score += sharpness * (p.BM25/bestBM25 + p.Similarity/bestSimilarity/2)
		}
		if q.Like != nil { // similar code is a matter of pieces alone
			c.Score = slices.MaxFunc(c.Pieces, func(a, b Piece) int { return cmp.Compare(a.Score, b.Score) }).Score
		}
	}
}
