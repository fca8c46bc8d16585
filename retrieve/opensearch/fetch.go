package opensearch

import (
	"cmp"
	"context"
	"net/http"
)

// insistOnAll is insist for a request that every shard has to answer.
func insistOnAll[H any](ctx context.Context, c *Cluster, path string, body any) (hits []H, err error) {
	err = insisting(ctx, func() error {
		var reply found[H]
		err := c.do(ctx, http.MethodPost, path, body, &reply)
		hits = reply.Hits.Hits
		return cmp.Or(err, reply.check(c))
	})
	return hits, err
}

// found is the reply to a search.
type found[H any] struct {
	Status int      `json:"status"` // within a multi-search
	Error  *failure `json:"error"`
	Hits   struct {
		Hits []H `json:"hits"`
	} `json:"hits"`
	Shards   *shards `json:"_shards"`
	TimedOut bool    `json:"timed_out"`
}

type shards struct {
	Failed int `json:"failed"`
}

// check lets no part of an answer pass for the whole.
func (f *found[H]) check(c *Cluster) error {
	switch {
	case f.Error != nil:
		return c.refusal(f.Status, f.Error)
	case f.Shards == nil:
		return c.stranger()
	case f.Shards.Failed > 0 || f.TimedOut:
		return c.refusal(http.StatusServiceUnavailable, &failure{Reason: "some of its shards did not answer"})
	}
	return nil
}

// wholly asks a search to fail where a shard is missing.
const wholly = "allow_partial_search_results=false"

// scan gives every hit of a query, in the order of a field that no two documents share.
func scan[H interface{ after() []string }](ctx context.Context, c *Cluster, index, order string, body object) (hits []H, err error) {
	const page = 5000
	body["size"], body["sort"], body["track_total_hits"] = page, []string{order}, false
	for {
		some, err := insistOnAll[H](ctx, c, "/"+index+"/_search?"+wholly, body)
		if err != nil {
			return nil, err
		}
		if hits = append(hits, some...); len(some) < page {
			return hits, nil
		}
		body["search_after"] = hits[len(hits)-1].after()
	}
}

// sorted is a hit of a scan.
type sorted struct {
	Sort []string `json:"sort"`
}

func (s sorted) after() []string { return s.Sort }

// get reads documents by id, as they are now, and gives one for each.
func get[D interface{ failed() *failure }](ctx context.Context, c *Cluster, path string, ids []string) ([]D, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return each[D](ctx, c, path, object{"ids": ids}, len(ids))
}

// each makes a request that is answered with so many documents.
func each[D interface{ failed() *failure }](ctx context.Context, c *Cluster, path string, body object, count int) ([]D, error) {
	var reply struct {
		Docs []D `json:"docs"`
	}
	if err := c.do(ctx, http.MethodPost, path, body, &reply); err != nil {
		return nil, err
	} else if len(reply.Docs) != count {
		return nil, c.stranger()
	}
	for _, doc := range reply.Docs {
		if f := doc.failed(); f != nil {
			status := map[string]int{missingIndex: http.StatusNotFound, "security_exception": http.StatusForbidden}[f.Type]
			return nil, c.refusal(cmp.Or(status, http.StatusServiceUnavailable), f)
		}
	}
	return reply.Docs, nil
}
