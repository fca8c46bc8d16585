// Package parallel spreads a loop over the processor's cores, and waits in a way that can be cancelled.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// Ranges calls work on consecutive ranges of at most step that cover 0 to n,
// and waits for them all.
func Ranges(n, step int, work func(start, end int)) {
	var next atomic.Int64
	run := func() {
		for start := int(next.Add(int64(step))) - step; start < n; start = int(next.Add(int64(step))) - step {
			work(start, min(start+step, n))
		}
	}
	var others Group
	for range min(runtime.GOMAXPROCS(0), (n+step-1)/step) - 1 {
		others.Go(run)
	}
	others.run(run)
	others.Wait()
}

// maxWorkers bounds the memory of jobs that each hold some tens of megabytes.
const maxWorkers = 12

// Workers is how many jobs Each runs at once.
func Workers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// Each is [Limited] with as many workers as suit the machine.
func Each(ctx context.Context, n int, job func(ctx context.Context, i int) error) error {
	return Limited(ctx, Workers(), n, job)
}

// Sleep waits so long, or returns the error of ctx if that ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
