package opensearch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	quick "github.com/go-json-experiment/json"

	"github.com/lode/lode/internal/parallel"
)

// object is a part of a request's JSON.
type object = map[string]any

// lines is a body of one JSON value to a line.
type lines []byte

func (l lines) with(values ...any) lines {
	for _, value := range values {
		encoded, _ := json.Marshal(value) // of strings, numbers, maps and slices
		l = append(append(l, encoded...), '\n')
	}
	return l
}

const (
	maxReplyBytes  = 512 << 20
	requestTimeout = 10 * time.Minute // a search sets a shorter one
)

// do sends body, if any, as JSON, and decodes the reply into reply, if any.
func (c *Cluster) do(ctx context.Context, method, path string, body, reply any) error {
	kind, data := "application/json", lines(nil)
	if l, ok := body.(lines); ok {
		kind, data = "application/x-ndjson", l
	} else if body != nil {
		data = data.with(body)
	}
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(limited, method, path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", kind)
	res, err := c.client.Stream(req)
	if err != nil {
		return cmp.Or(ctx.Err(), c.unreachable(err))
	}
	defer res.Body.Close()
	text := bytes.NewBuffer(make([]byte, 0, min(max(res.ContentLength, 0), maxReplyBytes)+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(res.Body, maxReplyBytes)); err != nil {
		return cmp.Or(ctx.Err(), c.unreachable(err))
	}
	if res.StatusCode >= 300 {
		var refused struct{ Error *failure }
		_ = json.Unmarshal(text.Bytes(), &refused) // a proxy's page leaves the status alone to go by
		return c.refusal(res.StatusCode, refused.Error)
	}
	if reply != nil && quick.Unmarshal(text.Bytes(), reply) != nil {
		return c.notOpenSearch()
	}
	return nil
}

// retries bounds how often, and with it how long, a busy cluster is asked again.
const retries = 10

// backOff waits before another attempt: 50 ms after the first, and 26 s in all.
func backOff(ctx context.Context, attempt int) error {
	return parallel.Sleep(ctx, 50*time.Millisecond<<attempt)
}

// doWithRetries is do for a request that is safe to repeat.
func (c *Cluster) doWithRetries(ctx context.Context, method, path string, body, reply any) error {
	return retryWhileBusy(ctx, func() error { return c.do(ctx, method, path, body, reply) })
}

// retryWhileBusy repeats ask as long as the cluster answers that it is busy.
func retryWhileBusy(ctx context.Context, ask func() error) error {
	for attempt := 0; ; attempt++ {
		err := ask()
		if f, ok := errors.AsType[*failure](err); !ok || !f.isTransient() || attempt == retries-1 {
			return err
		}
		if err := backOff(ctx, attempt); err != nil {
			return err
		}
	}
}

// restartIfMoved starts read again when a repository moves under it, and once when
// the cluster says that it failed, as it does in the moment of losing a node.
func restartIfMoved(ctx context.Context, read func() error) (err error) {
	failed := false
	for attempt := range 2 * retries {
		err = read()
		if f, ok := errors.AsType[*failure](err); ok && f.isTransient() && !failed {
			failed = true
		} else if !errors.Is(err, errMoved) {
			return err
		}
		if err := backOff(ctx, min(attempt/4, 2)); err != nil {
			return err
		}
	}
	return err
}

// searchAllShards is doWithRetries for a request that every shard has to answer.
func searchAllShards[H any](ctx context.Context, c *Cluster, path string, body any) (hits []H, err error) {
	err = retryWhileBusy(ctx, func() error {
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

// check turns an answer that some shards had no part in into an error.
func (f *found[H]) check(c *Cluster) error {
	switch {
	case f.Error != nil:
		return c.refusal(f.Status, f.Error)
	case f.Shards == nil:
		return c.notOpenSearch()
	case f.Shards.Failed > 0 || f.TimedOut:
		return c.refusal(http.StatusServiceUnavailable, &failure{Reason: "some of its shards did not answer"})
	}
	return nil
}

// noPartialResults asks a search to fail where a shard is missing.
const noPartialResults = "allow_partial_search_results=false"

// scan gives every hit of a query, in the order of a field that no two documents share.
func scan[H interface{ after() []string }](ctx context.Context, c *Cluster, index, order string, body object) (hits []H, err error) {
	const page = 5000
	body["size"], body["sort"], body["track_total_hits"] = page, []string{order}, false
	for {
		some, err := searchAllShards[H](ctx, c, "/"+index+"/_search?"+noPartialResults, body)
		if err != nil {
			return nil, err
		}
		hits = append(hits, some...)
		if len(some) < page {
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
	return fetchDocs[D](ctx, c, path, object{"ids": ids}, len(ids))
}

// fetchDocs makes a request that is answered with so many documents.
func fetchDocs[D interface{ failed() *failure }](ctx context.Context, c *Cluster, path string, body object, count int) ([]D, error) {
	var reply struct {
		Docs []D `json:"docs"`
	}
	if err := c.do(ctx, http.MethodPost, path, body, &reply); err != nil {
		return nil, err
	} else if len(reply.Docs) != count {
		return nil, c.notOpenSearch()
	}
	for _, doc := range reply.Docs {
		if f := doc.failed(); f != nil {
			status := map[string]int{missingIndex: http.StatusNotFound, "security_exception": http.StatusForbidden}[f.Type]
			return nil, c.refusal(cmp.Or(status, http.StatusServiceUnavailable), f)
		}
	}
	return reply.Docs, nil
}
