// Package rerank puts a search's candidates in their final order: by structural
// features and, if wanted, by a model's judgement blended in.
//
// Its names may change in any release.
package rerank

import (
	"cmp"
	"context"
	_ "embed" // for the weights
	"math"
	"slices"
	"sync"

	"github.com/lode/lode/internal/text/textsize"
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
	return rerank(q, candidates, func() error { return nil })
}

// rerank lets adjust change the features' scores before a pack's chances are derived from them.
func rerank(q *retrieve.Query, candidates []*retrieve.Candidate, adjust func() error) error {
	w, err := weights()
	if err != nil {
		return err
	}
	table := features.Measure(q, candidates)
	table.Apply(w, candidates, q.Explain)
	if err := adjust(); err != nil {
		return err
	}
	if q.Explain {
		giveReasons(candidates)
	}
	q.Weak = table.IsWeak(w, candidates)
	if q.ForPack {
		table.Judge(w, q, candidates)
	}
	return nil
}

// Model judges how well each passage answers a query. Higher is better, on any scale.
type Model interface {
	Score(ctx context.Context, query string, passages []string) ([]float64, error)
}

// Blend is Features, and then a model's scores for the best few files.
type Blend struct {
	Model Model
	// Notify, if set, is told once when the model fails, and the order stays
	// that of Features. Otherwise the search fails.
	Notify func(string)
	// Hide, if set, overwrites the secrets in what the model is given, and keeps its length.
	Hide func(text string) string

	noticed sync.Once
}

const (
	judgedFiles = 8
	// modelWeight is what one standard deviation of the model's scores adds.
	modelWeight     = 0.3
	maxQueryBytes   = 400
	maxPassageBytes = 1500
)

// Rerank implements retrieve.Reranker.
func (b *Blend) Rerank(ctx context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	return rerank(q, candidates, func() error { return b.blend(ctx, q, candidates) })
}

func (b *Blend) blend(ctx context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	best := slices.Clone(candidates)
	slices.SortStableFunc(best, func(a, b *retrieve.Candidate) int { return cmp.Compare(b.Score, a.Score) })
	best = best[:min(len(best), judgedFiles)]
	passages := make([]string, len(best))
	for i, c := range best {
		text, err := c.Text()
		if err != nil {
			return err
		}
		text = b.hide(text)
		p := slices.MaxFunc(c.Pieces, func(a, b retrieve.Piece) int { return cmp.Compare(a.Score, b.Score) })
		passages[i] = textsize.Head(c.Path+"\n"+text[p.Start:p.End], maxPassageBytes)
	}
	scores, err := b.Model.Score(ctx, textsize.Head(b.hide(q.Title), maxQueryBytes), passages)
	if err != nil && b.Notify != nil && ctx.Err() == nil {
		b.noticed.Do(func() { b.Notify("ranking by features only; " + err.Error()) })
		return nil
	} else if err != nil {
		return err
	}
	for i, z := range standardize(scores) {
		best[i].Score += modelWeight * z
		if q.Explain {
			best[i].Shares = append(best[i].Shares, retrieve.Share{Name: "file.model", Value: scores[i], Share: modelWeight * z})
		}
	}
	return nil
}

func (b *Blend) hide(text string) string {
	if b.Hide == nil {
		return text
	}
	return b.Hide(text)
}

// standardize puts the lowest score at zero, so that no judged file falls
// below one that was not judged, and scales to a standard deviation of one.
func standardize(scores []float64) []float64 {
	var mean, variance float64
	for _, s := range scores {
		mean += s / float64(len(scores))
	}
	for _, s := range scores {
		variance += (s - mean) * (s - mean) / float64(len(scores))
	}
	standard := make([]float64, len(scores))
	for i, s := range scores {
		standard[i] = (s - slices.Min(scores)) / max(math.Sqrt(variance), 1e-9)
	}
	return standard
}
