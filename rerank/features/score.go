package features

import (
	"math"

	"github.com/lode/lode/retrieve"
)

// ScorePieces sets each file's last measure from its pieces.
func (t *Table) ScorePieces(weights []float64) {
	for _, f := range t.Files {
		best := math.Inf(-1)
		for _, p := range f.Pieces {
			best = max(best, Dot(weights, p.Values))
		}
		f.Values[len(f.Values)-1] = best
	}
}

// Apply scores the candidates that the table was made from.
func (t *Table) Apply(weights *Weights, candidates []*retrieve.Candidate, explain bool) {
	w := weights.For(t.Long)
	t.ScorePieces(w.Pieces)
	fileNames, pieceNames := FileNames(), PieceNames()
	for i, c := range candidates {
		row := t.Files[i]
		c.Score = Dot(w.Files, row.Values)
		for j := range c.Pieces {
			c.Pieces[j].Score = math.Inf(-1)
		}
		for _, p := range row.Pieces {
			c.Pieces[p.Piece].Score = Dot(w.Pieces, p.Values)
			if explain {
				c.Pieces[p.Piece].Shares = shares("piece.", pieceNames, w.Pieces, p.Values)
			}
		}
		if explain {
			c.Shares = shares("file.", fileNames, w.Files, row.Values)
		}
	}
}

func shares(prefix string, names []string, weights, values []float64) (list []retrieve.Share) {
	round := func(x float64) float64 { return math.Round(x*1000) / 1000 }
	for i, value := range values {
		if share := round(weights[i] * value); share != 0 {
			list = append(list, retrieve.Share{Name: prefix + names[i], Value: round(value), Share: share})
		}
	}
	return list
}

// Dot is the weighted sum of values.
func Dot(weights, values []float64) (sum float64) {
	for i, value := range values {
		sum += weights[i] * value
	}
	return sum
}
