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
	first       string // the path of its first result
	weak, loose bool
}

// crossValidate scores the reported samples under weights that never saw their repository. It also fits the weights that
// build on the ranking, which learn from rankings that were held out like this, as they will meet no others.
func crossValidate(samples []*sample, fitted *features.Weights) (outcomes map[*sample]outcome) {
	var folds []fold
	eachFold(samples, "", func(held []*sample, w *features.Weights) {
		folds = append(folds, fold{held, w, topicChoices(held, w), needChoices(held, w)})
	})
	fitLater(fitted, folds, fitted)
	outcomes = map[*sample]outcome{}
	for i, f := range folds {
		fitLater(f.weights, slices.Delete(slices.Clone(folds), i, i+1), fitted)
		for _, s := range f.held {
			if s.reported && s.table != nil {
				outcomes[s] = s.score(f.weights)
			}
		}
	}
	return outcomes
}

type fold struct {
	held          []*sample
	weights       *features.Weights
	topics, needs []choice
}

// fitLater fits the weights of w that build on the ranking, setting out from those of start.
func fitLater(w *features.Weights, folds []fold, start *features.Weights) {
	var topics, needs []choice
	for _, f := range folds {
		topics, needs = append(topics, f.topics...), append(needs, f.needs...)
	}
	w.Topic = fitLogistic(topics, len(features.TopicNames()), loose, start.Topic)
	w.Needs = fitLogistic(needs, len(features.NeedNames()), needFirmness, start.Needs)
}

func (s *sample) score(w *features.Weights) (o outcome) {
	s.table.Apply(w, s.candidates, false)
	o.weak, o.loose = s.table.IsWeak(w, s.candidates), s.query.Loose
	if s.stray {
		return o
	}
	search := *s.query
	search.ForPack, search.Limit = false, eval.Depth
	results, _ := retrieve.Results(&search, s.candidates) // the texts are in memory
	o.Metrics, o.first = s.Score(results), results[0].Path
	if s.packed() {
		s.table.Judge(w, s.query, s.candidates)
		packed, _ := retrieve.Results(s.query, s.candidates)
		s.ScorePack(&o.Metrics, packed)
	}
	return o
}

func report(out io.Writer, samples []*sample, outcomes map[*sample]outcome, misses bool) {
	groups := map[string][]outcome{}
	for _, s := range samples {
		if !s.reported {
			continue
		}
		o, scored := outcomes[s]
		o.weak = o.weak || !scored // nothing was found
		group := strings.TrimSuffix(s.set+", "+s.variation, ", ")
		groups[group] = append(groups[group], o)
		if misses && o.File1 == 0 && s.packed() {
			title, _, _ := strings.Cut(s.Query, "\n")
			fmt.Fprintf(out, "%s: %s\n\twanted %s (MRR %.2f), got %s\n", s.ID, title, s.Relevant[0].Path, o.MRR, o.first)
		}
	}
	fmt.Fprintf(out, "%-30s", "cross-validated")
	for _, figure := range new(eval.Metrics).Figures() {
		fmt.Fprintf(out, "%12s", figure.Name)
	}
	fmt.Fprintf(out, "%8s%8s", "loose", "weak")
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(out, "\n%-30s", group)
		var metrics []eval.Metrics
		for _, o := range groups[group] {
			metrics = append(metrics, o.Metrics)
		}
		mean := eval.Mean(metrics)
		for _, figure := range mean.Figures() {
			fmt.Fprintf(out, "%12s", figure)
		}
		fmt.Fprintf(out, "%8.3f", share(groups[group], func(o outcome) bool { return o.loose }))
		fmt.Fprintf(out, "%8.3f", share(groups[group], func(o outcome) bool { return o.weak }))
	}
	fmt.Fprintln(out)
}

func share(outcomes []outcome, counts func(outcome) bool) float64 {
	return 1 - float64(len(slices.DeleteFunc(slices.Clone(outcomes), counts)))/float64(len(outcomes))
}

// heldOutLoss sums the loss on files and on pieces, for each style of query.
func heldOutLoss(samples []*sample, without string) (loss [features.Styles][2]float64) {
	eachFold(samples, without, func(held []*sample, w *features.Weights) {
		for style, model := range w.Models {
			own := ofStyle(held, features.Style(style))
			loss[style][0] += totalLoss(fileChoices(own, &model), model.Files)
			loss[style][1] += totalLoss(pieceChoices(own), model.Pieces)
		}
	})
	return loss
}

// reportAblation goes by loss, which is far steadier than the metrics on so few queries.
func reportAblation(out io.Writer, samples []*sample, weights *features.Weights) {
	all := heldOutLoss(samples, "")
	fmt.Fprintf(out, "\n%-28s", "held-out loss without")
	for style := range features.Styles {
		fmt.Fprintf(out, " %5s files %5s lines", style, style)
	}
	for _, line := range slices.Collect(strings.Lines(weights.String()))[1:] {
		name := strings.Fields(line)[0]
		if !strings.HasPrefix(name, "file.") && !strings.HasPrefix(name, "piece.") {
			continue
		}
		fmt.Fprintf(out, "\n%-28s", name)
		for style, loss := range heldOutLoss(samples, name) {
			fmt.Fprintf(out, " %+11.1f %+11.1f", loss[0]-all[style][0], loss[1]-all[style][1])
		}
	}
	fmt.Fprintln(out)
}
