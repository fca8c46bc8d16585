package eval

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/retrieve"
)

// Depth is how many results are scored.
const Depth = 100

const (
	curveLength  = 20
	readingBytes = 16_000 // about 4,000 tokens
	packTokens   = "pack tokens"
)

// Metrics are one query's scores, or the mean of many. docs/benchmarks.md defines them.
type Metrics struct {
	Recall1  float64 `json:"recall@1"`
	Recall5  float64 `json:"recall@5"`
	Recall10 float64 `json:"recall@10"`
	MRR      float64 `json:"mrr"`
	NDCG10   float64 `json:"ndcg@10"`
	File1    float64 `json:"file@1"`
	File5    float64 `json:"file@5"`
	File10   float64 `json:"file@10"`
	Lines4k  float64 `json:"lines@4k"`
	// These are of the pack for the query: its size, and whether it holds any and all of the relevant places.
	PackTokens float64 `json:"pack_tokens"`
	PackAny    float64 `json:"pack_any"`
	PackAll    float64 `json:"pack_all"`
	// Recall[k-1] is recall@k.
	Recall [curveLength]float64 `json:"recall_curve"`
}

// Figure is one of the Metrics, with its name.
type Figure struct {
	Name  string
	Value *float64
	// About says in a few words what the mean over queries is.
	About string
}

// String gives a share to three places, and a count whole.
func (f Figure) String() string {
	if f.Name == packTokens {
		return fmt.Sprintf("%.0f", *f.Value)
	}
	return fmt.Sprintf("%.3f", *f.Value)
}

// Figures lists the metrics in the order they are shown, without the curve.
func (m *Metrics) Figures() []Figure {
	return []Figure{
		{"recall@1", &m.Recall1, "share of the answers found in the first result"},
		{"recall@5", &m.Recall5, "share of the answers found in the first 5 results"},
		{"recall@10", &m.Recall10, "share of the answers found in the first 10 results"},
		{"MRR", &m.MRR, "1 over the first answer's rank: 1 if first, 0.5 if second"},
		{"ndcg@10", &m.NDCG10, "how near the first 10 results are to the ideal order"},
		{"file@1", &m.File1, "share of queries whose first file is a right one"},
		{"file@5", &m.File5, "share of queries with the right files in the first 5"},
		{"file@10", &m.File10, "share of queries with the right files in the first 10"},
		{"lines@4k", &m.Lines4k, "share of queries with a right line in 4,000 tokens read"},
		{packTokens, &m.PackTokens, "size of the code that an agent is given; less is cheaper"},
		{"pack any", &m.PackAny, "share of queries where that code holds an answer"},
		{"pack all", &m.PackAll, "share of queries where that code holds every answer"},
	}
}

// Mean averages each metric.
func Mean(all []Metrics) (mean Metrics) {
	sums := mean.Figures()
	for _, m := range all {
		for i, f := range m.Figures() {
			*sums[i].Value += *f.Value
		}
		for k, recall := range m.Recall {
			mean.Recall[k] += recall
		}
	}
	count := float64(max(len(all), 1))
	for _, sum := range sums {
		*sum.Value /= count
	}
	for k := range mean.Recall {
		mean.Recall[k] /= count
	}
	return mean
}

// Holds reports whether the target includes any of the lines first to last of
// a file, whose path is relative to the case's Root.
func (c *Case) Holds(t Target, file string, first, last int) bool {
	return t.Path == path.Join(c.Root, file) && (t.StartLine == 0 || first <= t.EndLine && t.StartLine <= last)
}

// Score measures results against the case's answers.
func (c *Case) Score(results []retrieve.Result) (m Metrics) {
	results = results[:min(len(results), Depth)]
	targets := slices.Concat(c.Relevant, c.Secondary)
	var gains [10]bool
	for _, t := range targets {
		rank := slices.IndexFunc(results, func(r retrieve.Result) bool { return c.Holds(t, r.Path, r.StartLine, r.EndLine) })
		if rank < 0 {
			continue
		}
		m.MRR = max(m.MRR, 1/float64(rank+1))
		for k := rank; k < curveLength; k++ {
			m.Recall[k]++
		}
		if rank < len(gains) {
			gains[rank] = true
		}
	}
	for k := range m.Recall {
		m.Recall[k] /= float64(len(targets))
	}
	m.Recall1, m.Recall5, m.Recall10 = m.Recall[0], m.Recall[4], m.Recall[9]
	m.NDCG10 = ndcg(gains[:], len(targets))
	m.File1, m.File5, m.File10 = c.filesFound(results, 1), c.filesFound(results, 5), c.filesFound(results, 10)
	m.Lines4k = c.linesRead(results)
	return m
}

// ScorePack adds the metrics of the pack that an agent would get of results, which are those of a [retrieve.PackRequest].
func (c *Case) ScorePack(m *Metrics, results []retrieve.Result) {
	pack := retrieve.NewPack(results, retrieve.PackOptions{Tokens: retrieve.PackTokens})
	m.PackTokens, m.PackAny, m.PackAll = float64(len(pack.Text))/4, 0, 1
	for _, t := range c.Places() {
		holds := func(s retrieve.Span) bool {
			return c.Holds(t, s.Path, s.StartLine, s.EndLine) && (t.StartLine == 0 || pack.Holds(s.Path, t.StartLine-1, t.EndLine+1))
		}
		if slices.ContainsFunc(pack.Spans, holds) {
			m.PackAny = 1
		} else {
			m.PackAll = 0
		}
	}
}

// Places is Relevant, with a file from git's history given as its changed lines.
func (c *Case) Places() (places []Target) {
	for _, t := range c.Relevant {
		for _, lines := range t.changed {
			places = append(places, Target{Path: t.Path, StartLine: lines[0], EndLine: lines[1]})
		}
		if t.changed == nil {
			places = append(places, t)
		}
	}
	return places
}

func ndcg(gains []bool, targets int) float64 {
	var found, ideal float64
	for rank, gain := range gains {
		discount := 1 / math.Log2(float64(rank+2))
		if gain {
			found += discount
		}
		if rank < targets {
			ideal += discount
		}
	}
	return found / ideal
}

// filesFound is 1 if the first k distinct files hold every relevant file, or k of them.
func (c *Case) filesFound(results []retrieve.Result, k int) float64 {
	wanted, seen, found := map[string]bool{}, map[string]bool{}, 0
	for _, t := range c.Relevant {
		wanted[t.Path] = true
	}
	for _, r := range results {
		if file := path.Join(c.Root, r.Path); len(seen) < k && !seen[file] {
			seen[file] = true
			if wanted[file] {
				found++
			}
		}
	}
	if found >= min(k, len(wanted)) {
		return 1
	}
	return 0
}

// linesRead is 1 if a relevant line lies within the first readingBytes of the results.
func (c *Case) linesRead(results []retrieve.Result) float64 {
	left := readingBytes
	for _, r := range results {
		for i, line := range strings.Split(r.Text, "\n") {
			left -= len(line) + 1
			if left < 0 {
				return 0
			}
			if slices.ContainsFunc(c.Relevant, func(t Target) bool { return c.wantsRead(t, r.Path, r.StartLine+i) }) {
				return 1
			}
		}
	}
	return 0
}

func (c *Case) wantsRead(t Target, file string, line int) bool {
	return c.Holds(t, file, line, line) &&
		(t.changed == nil || slices.ContainsFunc(t.changed, func(r [2]int) bool { return r[0] <= line && line <= r[1] }))
}
