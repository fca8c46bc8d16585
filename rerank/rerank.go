// Package rerank puts a search's candidates in their final order: by structural
// features and, if wanted, by a model's judgement blended in.
package rerank

import (
	"context"
	_ "embed" // for the weights
	"sync"

	"github.com/lode/lode/rerank/features"
	"github.com/lode/lode/retrieve"
)

// weightsTable is written by `make fit`.
//
//go:embed weights.txt
var weightsTable string

var weights = sync.OnceValues(func() (*features.Weights, error) { return features.ParseWeights(weightsTable) })

// Features scores each file, and each piece of it, by a weighted sum of measures.
type Features struct{}

// Rerank implements retrieve.Reranker.
func (Features) Rerank(_ context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	w, err := weights()
	if err != nil {
		return err
	}
	features.Measure(q, candidates).Apply(w, candidates, q.Explain)
	return nil
}
