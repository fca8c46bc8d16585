package opensearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/retrieve"
)

// Source is everything that is published on a cluster, as a [retrieve.Source].
type Source struct {
	Cluster *Cluster
	// Embedder is called for each search that needs vectors. Without it, searches are by BM25.
	Embedder func(context.Context) (embed.Embedder, error)
	// Notify, if set, is told once when a hybrid search has to do without vectors,
	// and once when a pattern may have cost results.
	Notify func(string)

	noticed, warned sync.Once
}

// errMoved means that a repository was published while it was being read.
var errMoved = errors.New("a repository is published anew faster than it can be searched")

// searchTimeout bounds each step of a search, so that a cluster that hangs counts as down.
const searchTimeout = 10 * time.Second

// Use sees each repository at one commit.
func (s *Source) Use(ctx context.Context, use func(context.Context, retrieve.View) error) error {
	return restartIfMoved(ctx, func() error { return use(ctx, &view{Source: s}) })
}

// withSearchTimeout runs a step of a search within searchTimeout.
func (c *Cluster) withSearchTimeout(ctx context.Context, step func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	err := step(limited)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return c.unavailable(fmt.Errorf("no answer within %s", searchTimeout))
	}
	return err
}

// view serves one query.
type view struct {
	*Source
	hidden []object // more that the query is not to find
	// mayBeEmpty accepts patterns that match no published repository.
	mayBeEmpty bool

	// refused means that the cluster would not take the query's patterns. lode applies them to every hit anyway.
	refused bool

	sequence int64    // the catalog's last change before the arms ran
	pinned   []string // repositories that are hidden in part, by their manifests as of sequence
	vector   []float32
	refs     map[retrieve.FileRef]ref
}

func (v *view) ChunkAt(ctx context.Context, at retrieve.Location) (retrieve.Result, error) {
	f, err := v.Cluster.open(ctx, at.Path)
	if err != nil {
		return retrieve.Result{}, err
	}
	return retrieve.ChunkAt(f.FileRef, f.Text, f.Outline, at.Line)
}

// readCatalog learns how far the catalog has come and what made the indexes, and
// reports whether any repository is to be searched.
func (v *view) readCatalog(ctx context.Context, q *retrieve.Query) (made stamp, some bool, err error) {
	var reply struct {
		found[stored]
		Aggregations struct {
			Mark struct {
				Value float64 `json:"value"`
			} `json:"mark"`
		} `json:"aggregations"`
	}
	c := v.Cluster
	filters, _ := repoFilters(q.Repos)
	if v.refused {
		filters = nil
	}
	err = c.do(ctx, http.MethodPost, "/"+c.catalog()+"/_search?"+noPartialResults, object{
		"size": 1, "_source": []string{"format", "embedder"}, "post_filter": allOf(append(filters, isPublished)...),
		"aggs": object{"mark": object{"max": object{"field": "_seq_no"}}},
	}, &reply)
	if err = cmp.Or(err, reply.check(c)); err == nil && len(reply.Hits.Hits) > 0 {
		v.sequence, made = int64(reply.Aggregations.Mark.Value), reply.Hits.Hits[0].Manifest.stamp
		return made, true, c.checkFormat(made)
	}
	switch cause := c.diagnose(ctx, err); {
	case cause != nil:
		return made, false, cause
	case err == nil && v.mayBeEmpty:
		return made, false, nil
	case err == nil && len(q.Repos) > 0:
		return made, false, fmt.Errorf("%w: no repository at %s matches %.200s; `lode remote list` shows their names", ErrBadName, c.address, strings.Join(q.Repos, " "))
	}
	return made, false, fmt.Errorf("nothing is published at %s; `lode index --publish URL` does that", c.address)
}

// embed leaves a hybrid search without a vector if the embedder is out of reach.
func (v *view) embed(ctx context.Context, q *retrieve.Query, made stamp) error {
	if q.Mode == retrieve.BM25 || q.Mode == retrieve.Hybrid && v.Embedder == nil {
		return nil
	} else if v.Embedder == nil {
		return index.ErrNoEmbedder
	}
	e, err := v.Embedder(ctx)
	if err == nil {
		if err := v.Cluster.checkStamp(made, stampOf(e)); err != nil {
			return err
		}
		v.vector, err = q.Embed(ctx, e)
	}
	if err == nil || q.Mode == retrieve.Dense || errors.Is(err, embed.ErrUnknown) || ctx.Err() != nil {
		return err
	}
	if v.Notify != nil {
		v.noticed.Do(func() { v.Notify("searching " + v.Cluster.address + " with BM25 only; " + err.Error()) })
	}
	return nil
}

// termVectors has a shard's statistics for the terms of a made-up document.
type termVectors struct {
	Error  *failure                   `json:"error"`
	Fields map[string]fieldStatistics `json:"term_vectors"`
}

func (t termVectors) failed() *failure { return t.Error }

type fieldStatistics struct {
	Totals struct {
		Documents int `json:"doc_count"`
		Terms     int `json:"sum_ttf"`
	} `json:"field_statistics"`
	Terms map[string]struct {
		Documents int `json:"doc_freq"`
	} `json:"terms"`
}

// measure fills in q's statistics. They are those of one shard, which holds a
// fair sample of the whole, and cost the same however much is published.
func (v *view) measure(ctx context.Context, q *retrieve.Query) error {
	var tokens []string
	for _, t := range q.Terms {
		tokens = append(tokens, token(t.Text))
	}
	text := strings.Join(tokens, " ")
	ask := func(index string, fields ...string) object {
		doc := object{}
		for _, field := range fields {
			doc[field] = text
		}
		return object{"_index": index, "routing": "0", "doc": doc, "term_statistics": true, "positions": false, "offsets": false}
	}
	docs, err := fetchDocs[termVectors](ctx, v.Cluster, "/_mtermvectors", object{"docs": []object{
		ask(v.Cluster.files(), fieldNames[:]...), ask(v.Cluster.chunks(), fieldNames[index.Body]),
	}}, 2)
	if err != nil {
		return err
	}
	inChunks := docs[1].Fields[fieldNames[index.Body]]
	inFiles := func(field index.Field) fieldStatistics { return docs[0].Fields[fieldNames[field]] }
	files, chunks := inFiles(index.Body).Totals.Documents, inChunks.Totals.Documents
	mean := func(s fieldStatistics, documents int) float64 {
		return float64(s.Totals.Terms+1) / float64(documents+1)
	}
	q.Corpus = retrieve.Corpus{
		Files: files, Chunks: chunks, ChunkBody: mean(inChunks, chunks),
		Body: mean(inFiles(index.Body), files), Names: mean(inFiles(index.Names), files), Path: mean(inFiles(index.Path), files),
	}
	for i := range q.Terms {
		t := &q.Terms[i]
		idf := func(s fieldStatistics, all int) float64 {
			return retrieve.IDF(min(s.Terms[tokens[i]].Documents, all), all)
		}
		t.ChunkIDF, t.FileIDF = idf(inChunks, chunks), idf(inFiles(index.Body), files)
		t.NameIDF, t.PathIDF = idf(inFiles(index.Names), files), idf(inFiles(index.Path), files)
		if t.Kind == retrieve.Definition {
			t.ChunkIDF, t.FileIDF = idf(inFiles(index.Names), chunks), t.NameIDF
		}
	}
	return nil
}

// filesPerRequest lets the cluster read some files while lode works on others.
const filesPerRequest = 20

// counters keep the identifiers that they have analysed from one file to the next.
var counters = sync.Pool{New: func() any { return new(counter) }}

func (v *view) Describe(ctx context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	positions := map[string]int32{}
	for i, t := range q.Terms {
		positions[t.Text] = int32(i)
	}
	return v.Cluster.withSearchTimeout(ctx, func(ctx context.Context) error {
		batches := slices.Collect(slices.Chunk(candidates, filesPerRequest))
		return parallel.Limited(ctx, 4, len(batches), func(ctx context.Context, batch int) error {
			some := batches[batch]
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
		*lengths[field] += count
		if field == index.Body {
			c.Pieces[chunk].Length += count
		}
		if i, asked := positions[term]; asked && q.Mode != retrieve.Dense && appliesTo(q.Terms[i], field) {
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
