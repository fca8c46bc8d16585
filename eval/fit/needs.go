package main

import (
	"slices"

	"github.com/lode/lode/rerank/features"
)

const (
	// Past the likeliest pieces, one in so many of those that are not needed stands for the rest.
	likeliestNeeds, needStride = 25, 8
	needFirmness               = 20.0
)

// needChoices asks of each piece whether its task needs it: a choice between the piece and nothing.
// A task counts as one piece that is needed, however many it has, so its chances add up to one at most.
func needChoices(samples []*sample, w *features.Weights) (choices []choice) {
	nothing := make([]float64, len(features.NeedNames()))
	for _, s := range samples {
		if s.table == nil || !s.packed() {
			continue
		}
		s.table.Apply(w, s.candidates, false)
		rows := s.table.Needs(s.candidates)
		needed := s.needed(rows)
		for i, row := range rows {
			c := choice{rows: [][]float64{row.Values, nothing}, gains: []float64{0, 1}, weight: s.needWeight()}
			switch {
			case slices.Contains(needed, i):
				c.gains, c.weight = []float64{1, 0}, c.weight/float64(len(needed))
			case i >= likeliestNeeds && i%needStride != 0:
				continue
			case i >= likeliestNeeds:
				c.weight *= needStride
			}
			choices = append(choices, c)
		}
	}
	return choices
}

// needWeight favours the samples that are tasks, with their lines, over questions.
func (s *sample) needWeight() float64 {
	if s.Places()[0].StartLine == 0 {
		return s.weight / 2
	}
	return 2 * s.weight
}

// needed lists the rows that hold or touch a right line. Of a right file without lines, it takes the likeliest piece.
func (s *sample) needed(rows []features.NeedRow) (needed []int) {
	for _, t := range s.Places() {
		for i, row := range rows {
			if !s.Holds(t, row.File.Path, row.Piece.StartLine-1, row.Piece.EndLine+1) {
				continue
			}
			if !slices.Contains(needed, i) {
				needed = append(needed, i)
			}
			if t.StartLine == 0 {
				break
			}
		}
	}
	return needed
}
