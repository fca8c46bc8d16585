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

// outcome is how a sample fared.
type outcome struct {
	eval.Metrics
	first string // the path of its first result
}

// crossValidate scores the sets' own samples under weights that never saw their repository. It also fits the weights
// for packs, which learn from rankings that were held out like this, as they will meet no others.
func crossValidate(samples []*sample) (outcomes map[*sample]outcome, needs []float64) {
	var folds []fold
	eachFold(samples, "", func(held []*sample, w *features.Weights) {
		folds = append(folds, fold{held, w, needChoices(held, w)})
	})
	needs, outcomes = fitNeeds(folds, nil), map[*sample]outcome{}
	for i, f := range folds {
		f.weights.Needs = fitNeeds(slices.Delete(slices.Clone(folds), i, i+1), needs)
		for _, s := range f.held {
			if s.reported && s.table != nil {
				outcomes[s] = s.score(f.weights)
			}
		}
	}
	return outcomes, needs
}

type fold struct {
	held    []*sample
	weights *features.Weights
	needs   []choice
}

func (s *sample) score(w *features.Weights) (o outcome) {
	s.table.Apply(w, s.candidates, false)
	s.table.Judge(w, s.query, s.candidates)
	packed, _ := retrieve.Results(s.query, s.candidates) // the texts are in memory

	for _, c := range s.candidates {
		for i := range c.Pieces {
			c.Pieces[i].Chance = 0
		}
	}
	search := *s.query
	search.ForPack = false
	results, _ := retrieve.Results(&search, s.candidates)
	o.Metrics, o.first = s.Score(results), results[0].Path
	s.ScorePack(&o.Metrics, packed)
	return o
}

func report(out io.Writer, samples []*sample, outcomes map[*sample]outcome, misses bool) {
	groups := map[string][]eval.Metrics{}
	for _, s := range samples {
		if !s.reported {
			continue
		}
		o := outcomes[s]
		groups[s.group] = append(groups[s.group], o.Metrics)
		if misses && o.File1 == 0 {
			title, _, _ := strings.Cut(s.Query, "\n")
			fmt.Fprintf(out, "%s: %s\n\twanted %s (MRR %.2f), got %s\n", s.ID, title, s.Relevant[0].Path, o.MRR, o.first)
		}
	}
	fmt.Fprintf(out, "%-30s", "cross-validated")
	for _, figure := range new(eval.Metrics).Figures() {
		fmt.Fprintf(out, "%12s", figure.Name)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(out, "\n%-30s", group)
		mean := eval.Mean(groups[group])
		for _, figure := range mean.Figures() {
			fmt.Fprintf(out, "%12s", figure)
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
		if strings.HasPrefix(name, "need.") {
			continue
		}
		loss := heldOutLoss(samples, name)
		fmt.Fprintf(out, row, "without "+name, loss[0]-all[0], loss[1]-all[1], loss[2]-all[2], loss[3]-all[3])
	}
}
