package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/lode/lode/eval"
	"github.com/lode/lode/rerank/features"
	"github.com/lode/lode/retrieve"
)

const folds = 10

// eachFold deals the repositories into folds by name, and calls test on each
// fold's samples with weights that were fitted on the others.
func eachFold(samples []*sample, without string, test func(held []*sample, w *features.Weights)) {
	var repos []string
	for _, s := range samples {
		repos = append(repos, s.Repo)
	}
	slices.Sort(repos)
	repos = slices.Compact(repos)
	for fold := range min(folds, len(repos)) {
		var held, rest []*sample
		for _, s := range samples {
			if i, _ := slices.BinarySearch(repos, s.Repo); i%folds == fold {
				held = append(held, s)
			} else {
				rest = append(rest, s)
			}
		}
		test(held, train(rest, without))
	}
}

// crossValidate gives each sample's results under weights that never saw its repository.
func crossValidate(samples []*sample) map[*sample][]retrieve.Result {
	results := map[*sample][]retrieve.Result{}
	eachFold(samples, "", func(held []*sample, w *features.Weights) {
		for _, s := range held {
			if s.table != nil {
				results[s] = s.results(w)
			}
		}
	})
	return results
}

func (s *sample) results(w *features.Weights) (results []retrieve.Result) {
	s.table.Apply(w, s.candidates, false)
	choices := retrieve.Arrange(s.query, s.candidates)
	for _, c := range choices[:min(len(choices), eval.Depth)] {
		text, _ := c.File.Text()
		if text == "" {
			text = strings.Repeat(" ", c.Piece.End-c.Piece.Start-1)
		} else {
			text = strings.TrimSuffix(text[c.Piece.Start:c.Piece.End], "\n")
		}
		results = append(results, retrieve.Result{Path: c.File.Path, StartLine: c.Piece.StartLine, EndLine: c.Piece.EndLine, Text: text})
	}
	return results
}

func report(out io.Writer, samples []*sample, results map[*sample][]retrieve.Result, misses bool) {
	groups := map[string][]eval.Metrics{}
	for _, s := range samples {
		m := s.Score(results[s])
		groups[s.group] = append(groups[s.group], m)
		if misses && s.weight == 1 && m.File1 == 0 && len(results[s]) > 0 {
			title, _, _ := strings.Cut(s.Query, "\n")
			fmt.Fprintf(out, "%s: %s\n\twanted %s (MRR %.2f), got %s\n", s.ID, title, s.Relevant[0].Path, m.MRR, results[s][0].Path)
		}
	}
	fmt.Fprintf(out, "%-30s", "cross-validated")
	for _, figure := range new(eval.Metrics).Figures() {
		fmt.Fprintf(out, "%10s", figure.Name)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(out, "\n%-30s", group)
		mean := eval.Mean(groups[group])
		for _, figure := range mean.Figures() {
			fmt.Fprintf(out, "%10.3f", *figure.Value)
		}
	}
	fmt.Fprintln(out)
}

// heldOutLoss sums the loss on files and on pieces, for short and for long queries.
func heldOutLoss(samples []*sample, without string) (loss [4]float64) {
	eachFold(samples, without, func(held []*sample, w *features.Weights) {
		for i, long := range []bool{false, true} {
			own, model := ofLength(held, long), w.For(long)
			loss[i] += totalLoss(fileChoices(own, model), model.Files)
			loss[2+i] += totalLoss(pieceChoices(own), model.Pieces)
		}
	})
	return loss
}

// reportAblation goes by loss, which is far steadier than the metrics on so few queries.
func reportAblation(out io.Writer, samples []*sample, weights *features.Weights) {
	const row = "%-28s %11.1f %11.1f %11.1f %11.1f\n"
	all := heldOutLoss(samples, "")
	fmt.Fprintf(out, "\n%-28s %11s %11s %11s %11s\n", "held-out loss", "short files", "long files", "short lines", "long lines")
	fmt.Fprintf(out, row, "all features", all[0], all[1], all[2], all[3])
	for _, line := range slices.Collect(strings.Lines(weights.String()))[1:] {
		name := strings.Fields(line)[0]
		loss := heldOutLoss(samples, name)
		fmt.Fprintf(out, row, "without "+name, loss[0]-all[0], loss[1]-all[1], loss[2]-all[2], loss[3]-all[3])
	}
}
