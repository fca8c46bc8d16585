package opensearch

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
)

// filesPerRequest lets the cluster read some files while lode works on others.
const filesPerRequest = 20

// counters keep the identifiers that they have analysed from one file to the next.
var counters = sync.Pool{New: func() any { return new(counter) }}

func (v *view) Describe(ctx context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	positions := map[string]int32{}
	for i, t := range q.Terms {
		positions[t.Text] = int32(i)
	}
	return v.Cluster.bounded(ctx, func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(4)
		for some := range slices.Chunk(candidates, filesPerRequest) {
			group.Go(func() error {
				var refs []ref
				for _, c := range some {
					refs = append(refs, v.refs[c.FileRef])
				}
				contents, err := v.Cluster.contents(ctx, refs...)
				for i, content := range contents {
					v.describe(some[i], content)
					count(some[i], content, q, positions)
				}
				return err
			})
		}
		return group.Wait()
	})
}

func (v *view) describe(c *retrieve.Candidate, f *content) {
	c.Size, c.NamedBy, c.Generated, c.Symbols = len(f.Text), f.NamedBy, f.Generated, f.Outline.Symbols
	c.Text = func() (string, error) { return f.Text, nil }
	c.Pieces = make([]retrieve.Piece, len(f.Outline.Chunks))
	for i, chunk := range f.Outline.Chunks {
		c.Pieces[i] = retrieve.Piece{Chunk: chunk, Similarity: f.cosine(i, v.vector)}
	}
}

// count finds a candidate's lengths, its hits and its pieces' BM25 from its text.
func count(c *retrieve.Candidate, f *content, q *retrieve.Query, positions map[string]int32) {
	counter := counters.Get().(*counter)
	defer counters.Put(counter)
	lengths := [...]*int{index.Body: &c.BodyLength, index.Names: &c.NamesLength, index.Path: &c.PathLength}
	counter.Count(c.Path, f.Text, f.Outline, func(chunk int, field index.Field, term string, count int) {
		if *lengths[field] += count; field == index.Body {
			c.Pieces[chunk].Length += count
		}
		if i, asked := positions[term]; asked && q.Mode != retrieve.Dense && standsIn(q.Terms[i], field) {
			c.Hits = append(c.Hits, retrieve.Hit{Field: field, Term: i, Piece: int32(chunk), Count: int32(count)})
		}
	})
	slices.SortStableFunc(c.Hits, func(a, b retrieve.Hit) int { return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Term, b.Term)) })
	for _, h := range c.Hits {
		if t, p := &q.Terms[h.Term], &c.Pieces[h.Piece]; h.Field == index.Body {
			p.BM25 += t.Weight() * t.ChunkIDF * retrieve.Saturate(h.Count, float64(p.Length)/q.Corpus.ChunkBody)
		}
	}
}
