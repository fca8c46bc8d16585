package opensearch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	quick "github.com/go-json-experiment/json"

	"github.com/lode/lode/internal/textfile"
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

// ErrUnavailable is wrapped by errors that may pass: the cluster cannot be reached, is too busy, or lacks a shard.
var ErrUnavailable = errors.New("is unavailable")

// failure is OpenSearch's refusal of a request, or of one item of it.
type failure struct {
	Type, Reason string
	status       int
}

// UnmarshalJSON takes the innermost cause, and the bare text that some errors are.
func (f *failure) UnmarshalJSON(data []byte) error {
	var e struct {
		Type, Reason string
		RootCause    []struct{ Type, Reason string } `json:"root_cause"`
	}
	if json.Unmarshal(data, &e) != nil {
		return json.Unmarshal(data, &f.Reason)
	}
	if f.Type, f.Reason = e.Type, e.Reason; len(e.RootCause) > 0 {
		f.Type, f.Reason = e.RootCause[0].Type, e.RootCause[0].Reason
	}
	return nil
}

func (f *failure) Error() string {
	return fmt.Sprintf("%s (%s)", textfile.Head(f.Reason, 300), cmp.Or(f.Type, fmt.Sprint("status ", f.status)))
}

func (f *failure) mayPass() bool { return f.status == http.StatusTooManyRequests || f.status >= 500 }

func hasStatus(err error, status int) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == status
}

func hasType(err error, name string) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.Type == name
}

func (c *Cluster) refusal(status int, f *failure) error {
	if f == nil {
		f = &failure{Reason: http.StatusText(status)}
	}
	switch f.status = status; {
	case f.mayPass():
		return c.unavailable(f)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s wants other credentials; set LODE_REMOTE_USER and LODE_REMOTE_PASSWORD, or LODE_REMOTE_TOKEN: %w", c.address, f)
	case f.Type == "" && (status == http.StatusNotFound || status < http.StatusBadRequest):
		return fmt.Errorf("%w: %w", c.stranger(), f)
	}
	return fmt.Errorf("%s refused the request: %w", c.address, f)
}

func (c *Cluster) stranger() error {
	return fmt.Errorf("%s does not answer as OpenSearch does", c.address)
}

func (c *Cluster) unavailable(cause error) error {
	return fmt.Errorf("%s %w: %w", c.address, ErrUnavailable, cause)
}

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
		return c.stranger()
	}
	return nil
}

func (c *Cluster) unreachable(err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%s is not trusted; LODE_REMOTE_CA names the file of a certificate authority of your own: %w", c.address, untrusted.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fmt.Errorf("%s does not speak TLS", c.address)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return c.unavailable(err)
}

// retries bounds how often, and with it how long, a busy cluster is asked again.
const retries = 10

// pause waits before another attempt: 50 ms after the first, and 26 s in all.
func pause(ctx context.Context, attempt int) error {
	select {
	case <-time.After(50 * time.Millisecond << attempt):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// insist is do for a request that may be repeated.
func (c *Cluster) insist(ctx context.Context, method, path string, body, reply any) error {
	return insisting(ctx, func() error { return c.do(ctx, method, path, body, reply) })
}

// insisting repeats ask as long as the cluster answers that it is busy.
func insisting(ctx context.Context, ask func() error) error {
	for attempt := 0; ; attempt++ {
		err := ask()
		if f, ok := errors.AsType[*failure](err); !ok || !f.mayPass() || attempt == retries-1 {
			return err
		}
		if err := pause(ctx, attempt); err != nil {
			return err
		}
	}
}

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

const missingIndex = "index_not_found_exception"
