package retrieve

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
)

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

// Something is always nearest, so a vector must be near enough; the more
// so when none of the query's words stands anywhere.
const (
	similarityFloor     = 0.15
	soleSimilarityFloor = 0.4
)

// Arms chooses and weighs the query's arms, for a View. best lists the files
// that score above floor in an arm, and none for an arm that has not run.
func (q *Query) Arms(best func(arm string, floor float32) []FileRef) (arms []Arm) {
	add := func(name string, weight float64, floor float32) {
		if files := best(name, floor); len(files) > 0 {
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
		add(VectorArm, 1.5, similarityFloor)
	} else if !q.gibberish {
		add(VectorArm, 1.5, soleSimilarityFloor)
	}
	return arms
}

// Embed gives the query's vector and sets its Similarity, for a View. If the
// embedder fails, the error wraps [index.ErrNoVectors].
func (q *Query) Embed(ctx context.Context, e embed.Embedder) ([]float32, error) {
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
	if e, ok := e.(interface{ Knows(string) bool }); ok {
		q.gibberish = !e.Knows(q.Title)
	}
	if !e.Costly() {
		q.Similarity = func(texts []string) []float32 { return compare(ctx, e, q.Title, texts) }
	}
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
