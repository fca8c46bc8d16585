package parallel

import (
	"context"
	"time"
)

// Sleep waits so long, or returns the error of ctx if that ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
