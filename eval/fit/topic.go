package main

import (
	"slices"

	"github.com/lode/lode/eval"
	"github.com/lode/lode/rerank/features"
	"github.com/lode/lode/retrieve"
)

// strays asks each repository some of the queries that were written for the others, since labelled
// sets have no query without an answer. Some of them do have an answer there, by chance.
func strays(samples []*sample) (asked []*sample) {
	const stride = 211 // a prime, and more than a set has of one repository
	own := slices.DeleteFunc(slices.Clone(samples), func(s *sample) bool { return s.variation != "" || s.weight == 0 })
	for i, s := range own {
		host := own[(i+stride)%len(own)]
		if host.Repo == s.Repo || i%2 == 0 {
			continue
		}
		c := eval.Case{Repo: host.Repo, Commit: host.Commit, Root: host.Root, Query: s.Query}
		stray := &sample{Case: c, set: "another repository's", weight: 1, reported: true, stray: true}
		if i%3 == 0 {
			stray.mode = retrieve.BM25
		}
		asked = append(asked, stray)
	}
	return asked
}

// topicChoices asks of each query whether it is about its code: a choice between that and nothing.
func topicChoices(samples []*sample, w *features.Weights) (choices []choice) {
	nothing := make([]float64, len(features.TopicNames()))
	for _, s := range samples {
		if s.table == nil || s.table.Style == features.Dense {
			continue
		}
		s.table.Apply(w, s.candidates, false)
		c := choice{rows: [][]float64{s.table.Topic(s.candidates), nothing}, gains: []float64{1, 0}, weight: s.weight}
		if s.stray {
			c.gains = []float64{0, 1}
		}
		if s.stray && s.query.Long {
			c.weight /= 5 // few people write a whole task for the wrong code
		}
		choices = append(choices, c)
	}
	return choices
}
