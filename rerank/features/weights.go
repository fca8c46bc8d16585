package features

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/retrieve"
)

// Weights hold a model for each style of query, and a weight for each of TopicNames and of NeedNames.
type Weights struct {
	Models       [Styles]Model
	Topic, Needs []float64
}

// Model is a weight for each of FileNames and of PieceNames.
type Model struct{ Files, Pieces []float64 }

// row is a line of the table of weights.
type row struct {
	name    string
	weights []*float64
}

func (w *Weights) rows() (rows []row) {
	add := func(prefix string, names []string, columns ...[]float64) {
		for i, name := range names {
			r := row{name: prefix + name}
			for _, column := range columns {
				r.weights = append(r.weights, &column[i])
			}
			rows = append(rows, r)
		}
	}
	var files, pieces [][]float64
	for _, m := range w.Models {
		files, pieces = append(files, m.Files), append(pieces, m.Pieces)
	}
	add("file.", FileNames(), files...)
	add("piece.", PieceNames(), pieces...)
	add("topic.", TopicNames(), w.Topic)
	add("need.", NeedNames(), w.Needs)
	return rows
}

// String writes the table that ParseWeights reads.
func (w *Weights) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%-30s", "feature")
	for style := range Styles {
		fmt.Fprintf(&b, " %8s", style)
	}
	for _, r := range w.rows() {
		fmt.Fprintf(&b, "\n%-30s", r.name)
		for _, weight := range r.weights {
			fmt.Fprintf(&b, " %8.3f", *weight)
		}
	}
	return b.String() + "\n"
}

// ParseWeights reads a table, which must name exactly the features that there are.
func ParseWeights(table string) (*Weights, error) {
	w := &Weights{Topic: make([]float64, len(topicFeatures)), Needs: make([]float64, len(NeedNames()))}
	for style := range Styles {
		w.Models[style] = Model{make([]float64, len(fileFeatures)+1), make([]float64, len(pieceFeatures))}
	}
	rows, lines := w.rows(), slices.Collect(strings.Lines(table))
	stale := errors.New("the weights are not those of today's features; run `make fit`")
	if len(lines) != len(rows)+1 {
		return nil, stale
	}
	for i, r := range rows {
		fields := strings.Fields(lines[i+1])
		if len(fields) != len(r.weights)+1 || fields[0] != r.name {
			return nil, stale
		}
		for j, weight := range r.weights {
			var err error
			if *weight, err = strconv.ParseFloat(fields[j+1], 64); err != nil {
				return nil, fmt.Errorf("line %d of the weights: %w", i+2, err)
			}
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
	w := weights.Models[t.Style]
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
			list = append(list, retrieve.Share{Name: prefix + names[i], Value: round(value), Share: share, Penalty: weights[i] < 0})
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
