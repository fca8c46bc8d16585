package main

import (
	"slices"

	"github.com/lode/lode/eval"
	"github.com/lode/lode/rerank/features"
)

// train fits the pieces first, since a file's score builds on its best piece.
// Long queries are fewer, so their weights lean on those for short ones. It
// leaves out the feature named without.
func train(samples []*sample, without string) *features.Weights {
	fitted := &features.Weights{}
	var other features.Model
	for _, long := range []bool{false, true} {
		model, own := fitted.For(long), ofLength(samples, long)
		model.Pieces = fitSoftmax(pieceChoices(own), priorFor("piece.", features.PieceNames(), long, nil, without))
		model.Files = fitSoftmax(fileChoices(own, model), priorFor("file.", features.FileNames(), long, other.Files, without))
		other = *model
	}
	return fitted
}

func ofLength(samples []*sample, long bool) []*sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s *sample) bool { return s.table == nil || s.table.Long != long })
}

// fileChoices asks which candidates are the answer.
func fileChoices(samples []*sample, model *features.Model) (choices []choice) {
	for _, s := range samples {
		s.table.ScorePieces(model.Pieces)
		c := choice{weight: s.weight}
		for i, candidate := range s.candidates {
			c.rows, c.gains = append(c.rows, s.table.Files[i].Values), append(c.gains, s.gain(candidate))
		}
		if slices.Max(c.gains) > 0 {
			choices = append(choices, c)
		}
	}
	return choices
}

// pieceChoices asks, of each right file with labelled lines, which pieces hold them.
func pieceChoices(samples []*sample) (choices []choice) {
	for _, s := range samples {
		before := len(choices)
		for i, candidate := range s.candidates {
			if s.gain(candidate) == 0 {
				continue
			}
			c := choice{anyOne: true}
			for _, row := range s.table.Files[i].Pieces {
				p, gain := candidate.Pieces[row.Piece], 0.0
				if slices.ContainsFunc(s.lines, func(t eval.Target) bool { return s.Holds(t, candidate.Path, p.StartLine, p.EndLine) }) {
					gain = 1
				}
				c.rows, c.gains = append(c.rows, row.Values), append(c.gains, gain)
			}
			if slices.Max(c.gains) > 0 {
				choices = append(choices, c)
			}
		}
		for i := before; i < len(choices); i++ {
			choices[i].weight = s.weight / float64(len(choices)-before)
		}
	}
	return choices
}
