package opensearch

import (
	"context"
	"errors"
	"time"

	"github.com/lode/lode/internal/parallel"
)

// retries bounds how often, and with it how long, a busy cluster is asked again.
const retries = 10

// pause waits before another attempt: 50 ms after the first, and 26 s in all.
func pause(ctx context.Context, attempt int) error {
	return parallel.Sleep(ctx, 50*time.Millisecond<<attempt)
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

// steadily starts read again when a repository moves under it, and once when
// the cluster says that it failed, as it does in the moment of losing a node.
func steadily(ctx context.Context, read func() error) (err error) {
	failed := false
	for attempt := range 2 * retries {
		err = read()
		if f, ok := errors.AsType[*failure](err); ok && f.mayPass() && !failed {
			failed = true
		} else if !errors.Is(err, errMoved) {
			return err
		}
		if err := pause(ctx, min(attempt/4, 2)); err != nil {
			return err
		}
	}
	return err
}
