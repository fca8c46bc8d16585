package eval_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lode/lode/eval"
	"github.com/lode/lode/retrieve"
)

// ranked makes a result of the first line of each file.
func ranked(paths ...string) (results []retrieve.Result) {
	for _, path := range paths {
		results = append(results, retrieve.Result{Path: path, StartLine: 1, EndLine: 1})
	}
	return results
}

func targets(paths ...string) (all []eval.Target) {
	for _, path := range paths {
		all = append(all, eval.Target{Path: path})
	}
	return all
}

func figures(m eval.Metrics) string {
	var values []string
	for _, f := range m.Figures()[:9] { // those of the ranking
		values = append(values, fmt.Sprint(math.Round(*f.Value*1000)/1000))
	}
	return strings.Join(values, " ")
}

func TestScore(t *testing.T) {
	lines := []eval.Target{{Path: "a", StartLine: 10, EndLine: 12}}
	behind := func(bytes int) []retrieve.Result {
		return []retrieve.Result{
			{Path: "x", StartLine: 1, EndLine: 1, Text: strings.Repeat("x", bytes-1)},
			{Path: "a", StartLine: 9, EndLine: 10, Text: "nine\nten!"},
		}
	}
	// want is recall@1, @5, @10, MRR, ndcg@10, file@1, @5, @10 and lines@4k.
	// A hit at rank 1, 2, 3 or 7 gains 1, 0.6309, 0.5 or 0.3333.
	for name, c := range map[string]struct {
		eval.Case
		results []retrieve.Result
		want    string
	}{
		"no results":           {eval.Case{Relevant: targets("a")}, nil, "0 0 0 0 0 0 0 0 0"},
		"third":                {eval.Case{Relevant: targets("a")}, ranked("x", "y", "a"), "0 1 1 0.333 0.5 0 1 1 1"},
		"a target counts once": {eval.Case{Relevant: targets("a", "b")}, ranked("a", "a", "a"), "0.5 0.5 0.5 1 0.613 1 0 0 1"},
		"files are distinct":   {eval.Case{Relevant: targets("a", "b")}, ranked("x", "a", "x", "x", "x", "x", "b"), "0 0.5 1 0.5 0.591 0 1 1 1"},
		"eleventh":             {eval.Case{Relevant: targets("k")}, ranked(strings.Split("abcdefghijk", "")...), "0 0 0 0.091 0 0 0 0 1"},
		"beyond the depth":     {eval.Case{Relevant: targets("a")}, ranked(append(make([]string, eval.Depth), "a")...), "0 0 0 0 0 0 0 0 0"},
		"secondary":            {eval.Case{Relevant: targets("a"), Secondary: targets("b")}, ranked("b"), "0.5 0.5 0.5 1 0.613 0 0 0 0"},
		"under a root":         {eval.Case{Root: "src", Relevant: targets("src/a")}, ranked("a"), "1 1 1 1 1 1 1 1 1"},
		"other lines":          {eval.Case{Relevant: lines}, ranked("a"), "0 0 0 0 0 1 1 1 0"},
		"just within reading":  {eval.Case{Relevant: lines}, behind(15_990), "0 1 1 0.5 0.631 0 1 1 1"},
		"just beyond reading":  {eval.Case{Relevant: lines}, behind(15_991), "0 1 1 0.5 0.631 0 1 1 0"},
	} {
		if got := figures(c.Score(c.results)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestMean(t *testing.T) {
	c := eval.Case{Relevant: targets("a")}
	mean := eval.Mean([]eval.Metrics{c.Score(ranked("a")), c.Score(ranked("x", "y", "a"))})
	if got := figures(mean); got != "0.5 1 1 0.667 0.75 0.5 1 1 1" || [3]float64(mean.Recall[:]) != [3]float64{0.5, 0.5, 1} {
		t.Errorf("got %s and the curve %v", got, mean.Recall)
	}
}

func TestAPackHoldsAPlaceOnlyWithTheLinesAroundIt(t *testing.T) {
	results := []retrieve.Result{{Path: "a", StartLine: 10, EndLine: 13, Score: 0.5, Text: "w\nx\ny\nz"}}
	c := eval.Case{Relevant: []eval.Target{{Path: "a", StartLine: 11, EndLine: 12}, {Path: "a", StartLine: 13, EndLine: 13}}}
	var m eval.Metrics
	c.ScorePack(&m, results)
	if m.PackAny != 1 || m.PackAll != 0 || m.PackTokens != float64(len("## a:10-13\n10\tw\n11\tx\n12\ty\n13\tz\n"))/4 {
		t.Errorf("got %+v", m)
	}
}
