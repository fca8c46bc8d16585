package retrieve

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	fusionConstant = 30
	// Tests and docs repeat a query's words more than the code does, so each
	// kind has places of its own.
	implementationPlaces = 50
	otherPlaces          = 25
)

// fuse merges the arms by reciprocal rank, and keeps the best files.
func fuse(q *Query, arms []Arm) []*Candidate {
	byFile := map[FileRef]*Candidate{}
	var all []*Candidate
	for _, arm := range arms {
		for i, f := range arm.Files {
			c := byFile[f]
			if c == nil {
				c = &Candidate{FileRef: f, Ranks: map[string]int{}}
				byFile[f], all = c, append(all, c)
			}
			c.Ranks[arm.Name] = i + 1
			c.Fused += arm.Weight / float64(fusionConstant+i+1)
		}
	}
	slices.SortFunc(all, func(a, b *Candidate) int {
		return cmp.Or(cmp.Compare(b.Fused, a.Fused), strings.Compare(a.Path, b.Path), strings.Compare(a.Repo, b.Repo))
	})

	implementations, others := implementationPlaces, otherPlaces
	spare := 0 // further places, for a request that needs many files
	if q.OnePerFile && q.Limit > implementationPlaces/2 || q.Limit > 100 {
		spare = q.Limit
	}
	return slices.DeleteFunc(all, func(c *Candidate) bool {
		c.Role = RoleOf(c.Path, c.Language)
		switch {
		case c.Role == Implementation && implementations > 0:
			implementations--
		case c.Role != Implementation && others > 0:
			others--
		case spare > 0:
			spare--
		default:
			return true
		}
		return false
	})
}

// scoreByFusion scores files by their fused rank, and a file's pieces by their
// BM25 and similarity against the best of all.
func scoreByFusion(q *Query, candidates []*Candidate) {
	const sharpness = 8
	bestBM25, bestSimilarity := 1e-9, 1e-9
	for _, c := range candidates {
		for i, p := range c.Pieces {
			if c.Path == q.like.Path && c.Origin == q.like.Origin && p.StartLine == q.like.StartLine {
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
