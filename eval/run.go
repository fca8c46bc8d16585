package eval

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"time"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
)

// Options say what Run measures.
type Options struct {
	Modes []retrieve.Mode
	Index index.Options
	// Searcher gives what is measured on a corpus. ix is the corpus's own index.
	Searcher func(ctx context.Context, corpus *Corpus, ix *index.Index) (Searcher, error)
	Progress func(what string, done, total int64)
}

// Searcher answers with paths from the corpus's folder.
type Searcher interface {
	Search(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error)
}

// Report holds the figures of each mode.
type Report struct {
	Queries int `json:"queries"`
	// Unreachable counts the relevant files that are not in the index, which no search could find.
	Unreachable int          `json:"unreachable"`
	Modes       []ModeReport `json:"modes"`
	// Winner has the best MRR, if one of several modes has. Verdict says so, and how sure that is.
	Winner  retrieve.Mode `json:"winner,omitempty"`
	Verdict string        `json:"verdict,omitempty"`
	// Legend says what each metric is, and which modes do best by it.
	Legend []Row `json:"legend"`
	// FirstUnreachable is the path of the first unreachable file, for a message.
	FirstUnreachable string `json:"-"`
}

// ModeReport holds the mean of each metric, and each query's own.
type ModeReport struct {
	Mode retrieve.Mode `json:"mode"`
	Metrics
	MedianMillis float64 `json:"latency_p50_ms"`
	P95Millis    float64 `json:"latency_p95_ms"`
	// Missed counts the queries whose first result is wrong, and Misses are the worst of them.
	Missed   int       `json:"missed"`
	Misses   []Miss    `json:"misses"`
	Outcomes []Outcome `json:"-"`
}

// Outcome is how one query fared.
type Outcome struct {
	Case    Case
	Metrics Metrics
	First   []retrieve.Result // the first few results, without their text
	Took    time.Duration
}

// Run searches for every case in every mode. Commits are indexed in a
// temporary folder, and a search's time leaves the indexing out.
func Run(ctx context.Context, corpora []*Corpus, opts Options) (*Report, error) {
	scratch, err := os.MkdirTemp("", "lode-eval-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	r := runner{Options: opts, scratch: scratch}
	for _, mode := range opts.Modes {
		r.report.Modes = append(r.report.Modes, ModeReport{Mode: mode})
	}
	for _, corpus := range corpora {
		r.total += len(corpus.Cases)
	}
	for _, corpus := range corpora {
		if err := r.measure(ctx, corpus); err != nil {
			return nil, err
		}
	}
	for i := range r.report.Modes {
		r.report.Modes[i].summarize()
	}
	r.report.compare()
	return &r.report, nil
}

type runner struct {
	Options
	scratch string
	total   int
	report  Report
}

func (r *runner) measure(ctx context.Context, corpus *Corpus) error {
	opts := r.Index
	if corpus.Revision != "" {
		opts.Dir, opts.Progress = r.scratch, nil
	}
	ix, err := corpus.Open(ctx, opts)
	if err != nil {
		return err
	}
	defer ix.Close()
	searcher, err := r.Searcher(ctx, corpus, ix)
	if err != nil {
		return err
	}
	if err := r.prepare(ctx, ix, corpus); err != nil {
		return err
	}
	for _, c := range corpus.Cases {
		for i := range r.report.Modes {
			mode, began := &r.report.Modes[i], time.Now()
			results, err := searcher.Search(ctx, retrieve.Request{Query: c.Query, Limit: Depth, Mode: mode.Mode})
			if err != nil {
				return fmt.Errorf("%s: %w", c.ID, err)
			}
			outcome := Outcome{Case: c, Took: time.Since(began), Metrics: c.Score(results)}
			forPack := retrieve.PackRequest(c.Query)
			forPack.Mode = mode.Mode
			packed, err := searcher.Search(ctx, forPack)
			if err != nil {
				return fmt.Errorf("%s: %w", c.ID, err)
			}
			c.ScorePack(&outcome.Metrics, packed)
			for _, result := range results[:min(len(results), 3)] {
				result.Path, result.Text = path.Join(c.Root, result.Path), ""
				outcome.First = append(outcome.First, result)
			}
			mode.Outcomes = append(mode.Outcomes, outcome)
		}
		r.report.Queries++
		if r.Progress != nil {
			r.Progress("searching", int64(r.report.Queries), int64(r.total))
		}
	}
	return nil
}

// prepare indexes in full: figures from a part of the vectors would mislead.
func (r *runner) prepare(ctx context.Context, ix *index.Index, corpus *Corpus) error {
	snapshot, err := ix.Update(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	indexed := map[string]bool{}
	for _, f := range snapshot.Files {
		indexed[path.Join(corpus.Folder, f.Path)] = true
	}
	for _, c := range corpus.Cases {
		missing := map[string]bool{}
		for _, t := range c.Relevant {
			if !indexed[t.Path] {
				missing[t.Path] = true
				r.report.FirstUnreachable = cmp.Or(r.report.FirstUnreachable, t.Path)
			}
		}
		r.report.Unreachable += len(missing)
	}
	if slices.ContainsFunc(r.Modes, func(m retrieve.Mode) bool { return m != retrieve.BM25 }) {
		return snapshot.Embed(ctx)
	}
	return nil
}

func (m *ModeReport) summarize() {
	var all []Metrics
	var millis []float64
	for _, o := range m.Outcomes {
		all, millis = append(all, o.Metrics), append(millis, float64(o.Took.Microseconds())/1000)
	}
	m.listMisses()
	slices.Sort(millis)
	if len(millis) > 0 {
		m.Metrics, m.MedianMillis, m.P95Millis = Mean(all), millis[len(millis)/2], millis[len(millis)*95/100]
	}
}
