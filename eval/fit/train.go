package main

import (
	"slices"

	"github.com/lode/lode/eval"
	"github.com/lode/lode/rerank/features"
)

// train fits the pieces first, since a file's score builds on its best piece. The weights of each other
// style lean on those for short queries. It leaves out the feature named without.
func train(samples []*sample, without string) *features.Weights {
	fitted := &features.Weights{}
	for style := range features.Styles {
		model, own, short := &fitted.Models[style], ofStyle(samples, style), fitted.Models[features.Short]
		if style != features.Loose { // only those have too few labelled lines of their own
			short.Pieces = nil
		}
		model.Pieces = fitSoftmax(pieceChoices(own), priorFor("piece.", features.PieceNames(), style, short.Pieces, without))
		model.Files = fitSoftmax(fileChoices(own, model), priorFor("file.", features.FileNames(), style, short.Files, without))
	}
	return fitted
}

func ofStyle(samples []*sample, style features.Style) []*sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s *sample) bool { return s.table == nil || s.table.Style != style || s.unranked || s.stray })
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

// belief is where a weight is drawn to, and how firmly.
type belief struct{ weight, firmness float64 }

const (
	slight = 1.2
	loose  = 3.0
	firm   = 1e4
	// coupling draws a feature's weight for another style to that for short queries.
	coupling = 5.0
)

// beliefs cover what the labelled sets hold too little of to teach: they have
// few tests, docs and bundles among their candidates, and no query that asks
// for one or quotes a message. Any other weight is drawn to zero.
var beliefs = map[string]belief{
	"file.is_test":        {-3, loose},
	"file.is_example":     {-2, loose},
	"file.is_doc":         {-3, loose},
	"file.is_config":      {-2, loose},
	"file.is_vendored":    {-4, loose},
	"file.is_generated":   {-1.5, loose},
	"file.asked_for":      {10, firm},
	"file.verbatim":       {3, firm},
	"file.has_name":       {6, firm},
	"piece.has_name":      {3, firm},
	"file.defines_query":  {2, loose},
	"file.name_says_all":  {2, loose},
	"piece.name_says_all": {2, loose},
	"piece.verbatim":      {3, firm},
	"piece.defines_query": {4, loose},
	"piece.line_named":    {2, loose},
	"piece.is_preamble":   {-1, firm}, // fixes often add an import, but a reader learns nothing from the others
	"piece.is_test":       {-1, loose},
}

// prior is a quadratic penalty on each weight's distance from its mean.
type prior struct {
	mean, firmness []float64
	start          []float64 // where the search for the best weights begins, if not at the mean
}

// priorFor draws the weights of the named features to the beliefs and, if
// other is not nil, to the weights for another style. The feature
// named without is held at zero.
func priorFor(prefix string, names []string, style features.Style, other []float64, without string) (p prior) {
	for i, name := range names {
		b, ok := beliefs[prefix+name]
		if !ok {
			b = belief{0, slight}
		}
		if other != nil && features.Applies(prefix+name, features.Short) {
			b = belief{(b.weight*b.firmness + other[i]*coupling) / (b.firmness + coupling), b.firmness + coupling}
		}
		if prefix+name == without || !features.Applies(prefix+name, style) {
			b = belief{0, firm}
		}
		p.mean, p.firmness = append(p.mean, b.weight), append(p.firmness, b.firmness)
	}
	return p
}
