package features

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lode/lode/retrieve"
)

// Weights hold one model for short queries and one for long ones, and for packs a weight for each of NeedNames.
type Weights struct {
	Short, Long Model
	Needs       []float64
}

// Model is a weight for each of FileNames and of PieceNames.
type Model struct{ Files, Pieces []float64 }

// For picks the model for a query.
func (w *Weights) For(long bool) *Model {
	if long {
		return &w.Long
	}
	return &w.Short
}

// rows pairs each name with its two weights.
func (w *Weights) rows() (names []string, short, long []*float64) {
	for i, name := range FileNames() {
		names, short, long = append(names, "file."+name), append(short, &w.Short.Files[i]), append(long, &w.Long.Files[i])
	}
	for i, name := range PieceNames() {
		names, short, long = append(names, "piece."+name), append(short, &w.Short.Pieces[i]), append(long, &w.Long.Pieces[i])
	}
	for i, name := range NeedNames() { // the two share these
		names, short, long = append(names, "need."+name), append(short, &w.Needs[i]), append(long, &w.Needs[i])
	}
	return names, short, long
}

// String writes the table that ParseWeights reads.
func (w *Weights) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%-30s %8s %8s\n", "feature", "short", "long")
	names, short, long := w.rows()
	for i, name := range names {
		fmt.Fprintf(&b, "%-30s %8.3f %8.3f\n", name, *short[i], *long[i])
	}
	return b.String()
}

// ParseWeights reads a table, which must name exactly the features that there are.
func ParseWeights(table string) (*Weights, error) {
	files, pieces := len(fileFeatures)+1, len(pieceFeatures)
	model := func() Model { return Model{make([]float64, files), make([]float64, pieces)} }
	w := &Weights{model(), model(), make([]float64, len(NeedNames()))}
	names, short, long := w.rows()
	lines := slices.Collect(strings.Lines(table))
	for i, want := range names {
		var name string
		if len(lines) == len(names)+1 {
			if _, err := fmt.Sscan(lines[i+1], &name, short[i], long[i]); err != nil {
				return nil, fmt.Errorf("line %d of the weights: %w", i+2, err)
			}
		}
		if name != want {
			return nil, errors.New("the weights are not those of today's features; run `make fit`")
		}
	}
	return w, nil
}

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
