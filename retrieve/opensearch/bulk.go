package opensearch

import (
	"context"
	"fmt"
	"net/http"
)

// Limits on one bulk request. A single file may be larger, and then goes alone.
const (
	maxBulkBytes = 4 << 20
	maxBulkItems = 2000
)

// firstVersion is that of every document. Deleting one raises it, which the cluster
// remembers for as long as a request may take, so a request that was held up on
// its way, and sent again meanwhile, cannot bring a deleted document back.
const firstVersion = 1

// bulk gathers documents into requests. It is not safe for concurrent use.
type bulk struct {
	cluster *Cluster
	items   []lines
	bytes   int
}

func (b *bulk) add(ctx context.Context, index, id string, doc document) error {
	item := lines(nil).with(object{"index": object{"_index": index, "_id": id, "version": firstVersion, "version_type": "external_gte"}}, doc)
	if b.bytes+len(item) > maxBulkBytes || len(b.items) == maxBulkItems {
		if err := b.flush(ctx); err != nil {
			return err
		}
	}
	b.items, b.bytes = append(b.items, item), b.bytes+len(item)
	return nil
}

// flush sends what has been gathered, and again the items that were throttled.
// It gives up only after several attempts in a row have placed none.
func (b *bulk) flush(ctx context.Context) error {
	items := b.items
	b.items, b.bytes = nil, 0
	for attempt := 0; len(items) > 0; attempt++ {
		throttled, why, err := b.send(ctx, items)
		if len(throttled) < len(items) {
			attempt = 0
		}
		if items = throttled; err != nil || len(items) == 0 {
			return err
		} else if attempt == retries-1 {
			return why
		} else if err := pause(ctx, attempt); err != nil {
			return err
		}
	}
	return nil
}

func (b *bulk) send(ctx context.Context, items []lines) (throttled []lines, why, err error) {
	var body lines
	for _, item := range items {
		body = append(body, item...)
	}
	var reply struct {
		Items []struct {
			Index struct {
				Status int      `json:"status"`
				Error  *failure `json:"error"`
			} `json:"index"`
		} `json:"items"`
	}
	if err := b.cluster.insist(ctx, http.MethodPost, "/_bulk?filter_path=items.*.status,items.*.error", body, &reply); err != nil {
		return nil, nil, err
	} else if len(reply.Items) != len(items) {
		return nil, nil, fmt.Errorf("%s answered for %d of %d documents", b.cluster.address, len(reply.Items), len(items))
	}
	for i, item := range reply.Items {
		// A conflict means that the claim was abandoned and the document deleted, as the manifest will tell.
		if f := item.Index.Error; f != nil && item.Index.Status != http.StatusConflict {
			if why = b.cluster.refusal(item.Index.Status, f); !f.mayPass() {
				return nil, nil, why
			}
			throttled = append(throttled, items[i])
		}
	}
	return throttled, why, nil
}
