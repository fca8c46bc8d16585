package opensearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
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
	return steadily(ctx, func() error { return use(ctx, &view{Source: s}) })
}

// bounded runs a step of a search within searchTimeout.
func (c *Cluster) bounded(ctx context.Context, step func(context.Context) error) error {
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

	mark   int64    // the catalog's last change before the arms ran
	pinned []string // repositories that are hidden in part, by their manifests as of mark
	vector []float32
	refs   map[retrieve.FileRef]ref
}

func (v *view) ChunkAt(ctx context.Context, at retrieve.Location) (retrieve.Result, error) {
	f, err := v.Cluster.open(ctx, at.Path)
	if err != nil {
		return retrieve.Result{}, err
	}
	return retrieve.ChunkAt(f.FileRef, f.Text, f.Outline, at.Line)
}

// survey learns how far the catalog has come and what made the indexes, and
// reports whether any repository is to be searched.
func (v *view) survey(ctx context.Context, q *retrieve.Query) (made stamp, some bool, err error) {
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
	err = c.do(ctx, http.MethodPost, "/"+c.catalog()+"/_search?"+wholly, object{
		"size": 1, "_source": []string{"format", "embedder"}, "post_filter": allOf(append(filters, isPublished)...),
		"aggs": object{"mark": object{"max": object{"field": "_seq_no"}}},
	}, &reply)
	if err = cmp.Or(err, reply.check(c)); err == nil && len(reply.Hits.Hits) > 0 {
		v.mark, made = int64(reply.Aggregations.Mark.Value), reply.Hits.Hits[0].Manifest.stamp
		return made, true, c.checkFormat(made)
	}
	switch cause := c.explain(ctx, err); {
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
