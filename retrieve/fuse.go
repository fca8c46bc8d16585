package retrieve

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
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
			vote := arm.Weight / float64(fusionConstant+i+1)
			c.Fused += vote
			if q.Explain {
				c.Shares = append(c.Shares, Share{Reason: armReasons[arm.Name], Share: vote})
			}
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
	const scale = 8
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
		c.Score = scale * math.Log(c.Fused)
		for i := range c.Pieces {
			p := &c.Pieces[i]
			words, meaning := p.BM25/bestBM25, p.Similarity/bestSimilarity/2
			p.Score += scale * (words + meaning)
			if q.Explain {
				p.Shares = []Share{{Reason: ReasonWords, Share: words}, {Reason: ReasonMeaning, Share: meaning}}
			}
		}
		if q.Like != nil { // similar code is a matter of pieces alone
			c.Score = slices.MaxFunc(c.Pieces, func(a, b Piece) int { return cmp.Compare(a.Score, b.Score) }).Score
		}
	}
}

// Arm is one way of ranking files, with its best ones in order.
type Arm struct {
	Name   string
	Weight float64
	Files  []FileRef
}

// The arms.
const (
	ChunkArm  = "chunks"  // BM25 of a file's best chunk
	FileArm   = "files"   // BM25 of the whole file
	NameArm   = "names"   // BM25 of the names that it defines
	PathArm   = "paths"   // BM25 of its path
	VectorArm = "vectors" // the cosine of its best chunk
)

// Some vector is always nearest, so a hit needs a least similarity: a higher one when no file has any of the query's words.
const (
	minSimilarity      = 0.15
	minSimilarityAlone = 0.4
)

// Arms chooses and weighs the query's arms, for a View. best lists the files
// that score above threshold in an arm, and none for an arm that has not run.
func (q *Query) Arms(best func(arm string, threshold float32) []FileRef) (arms []Arm) {
	add := func(name string, weight float64, threshold float32) {
		if files := best(name, threshold); len(files) > 0 {
			arms = append(arms, Arm{name, weight, files})
		}
	}
	add(ChunkArm, 1, 0)
	if q.Like == nil {
		add(FileArm, 1, 0)
		add(NameArm, 0.7, 0)
		add(PathArm, 0.5, 0)
	}
	if len(arms) > 0 || q.Mode == Dense {
		add(VectorArm, 1.5, minSimilarity)
	} else if !q.unknownWords {
		add(VectorArm, 1.5, minSimilarityAlone)
	}
	return arms
}

// vocabulary is an embedder that has a list of words.
type vocabulary interface {
	Knows(text string) bool
	IsWord(word string) bool
}

// Embed gives the query's vector and sets its Similarity, for a View. If the
// embedder fails, the error wraps [index.ErrNoVectors].
func (q *Query) Embed(ctx context.Context, e embed.Embedder) ([]float32, error) {
	if q.vector != nil {
		return q.vector, nil
	}
	text := q.Query
	if q.Long && q.Like == nil && !e.Costly() {
		text = strings.Repeat(q.Title+"\n", 8) + text
	}
	vector, err := e.Query(ctx, text)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", index.ErrNoVectors, err)
	}
	if e, ok := e.(vocabulary); ok {
		q.unknownWords, q.isWord = !e.Knows(q.Title), e.IsWord
	}
	if !e.Costly() {
		q.Similarity = func(texts []string) []float32 { return compare(ctx, e, q.Title, texts) }
	}
	q.vector = vector
	return vector, nil
}

func compare(ctx context.Context, e embed.Embedder, title string, texts []string) []float32 {
	docs := []embed.Document{{Text: title}}
	for _, text := range texts {
		docs = append(docs, embed.Document{Text: text})
	}
	cosines := make([]float32, len(texts))
	if vectors, err := e.Documents(ctx, docs); err == nil { // it fails only once the search is cancelled
		for i, vector := range vectors[1:] {
			for j, x := range vector {
				cosines[i] += x * vectors[0][j]
			}
		}
	}
	return cosines
}
