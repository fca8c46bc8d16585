package opensearch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	quick "github.com/go-json-experiment/json"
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
		return c.stranger()
	}
	return nil
}
