package parallel

import (
	"context"
	"fmt"
	"log"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// A panic that reaches the top of any goroutine ends the program, and with it every chat of a server. So work that
// somebody waits for runs in a [Group], which hands its panic on, and work that nobody waits for runs in [Catch].

// fault is a panic whose stack has been logged.
type fault struct{ cause any }

func (f *fault) Error() string { return fmt.Sprint(f.cause) }

// try returns the panic of work, or nil.
func try(work func()) (caught *fault) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *fault:
			caught = cause
		default:
			caught = &fault{cause}
			log.Printf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	work()
	return nil
}

// Catch turns a panic of work into an error, and logs its stack.
func Catch(work func() error) (err error) {
	if caught := try(func() { err = work() }); caught != nil {
		return fmt.Errorf("a fault in lode, whose details are on its standard error: %w", caught)
	}
	return err
}

// Group is a [sync.WaitGroup] whose Wait panics if one of its goroutines did.
type Group struct {
	running sync.WaitGroup
	fault   atomic.Pointer[fault]
}

// Go runs work on a new goroutine.
func (g *Group) Go(work func()) { g.running.Go(func() { g.run(work) }) }

// run keeps a panic for Wait, so that nothing is released while the other goroutines still use it.
func (g *Group) run(work func()) { g.fault.CompareAndSwap(nil, try(work)) }

// Wait returns when all goroutines have.
func (g *Group) Wait() {
	g.running.Wait()
	if caught := g.fault.Load(); caught != nil {
		panic(caught)
	}
}

// Both runs two functions at once, and waits for them as a [Group] does.
func Both(first, second func()) {
	var g Group
	g.Go(first)
	g.run(second)
	g.Wait()
}

// Limited calls job for 0 to n-1, at most so many at once. It stops at the first error, or at a panic, which it hands on.
func Limited(ctx context.Context, workers, n int, job func(ctx context.Context, i int) error) error {
	var panics Group
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			err = context.Canceled // stops the others, if job does not return
			panics.run(func() { err = job(ctx, i) })
			return err
		})
	}
	err := group.Wait()
	panics.Wait()
	return err
}

// Guard is [Catch] for work that has no error of its own.
func Guard(work func()) error {
	return Catch(func() error {
		work()
		return nil
	})
}
