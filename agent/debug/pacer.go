package debug

import (
	"context"
	"sync"

	"github.com/lode/lode/agent/event"
)

// Pacer says when a task's next request may go. The zero value holds none back. It is safe for concurrent use.
type Pacer struct {
	mu       sync.Mutex
	stepping bool
	allowed  bool          // one request may go, though stepping
	waiting  chan struct{} // not nil while the task is held
}

// Step lets the running task, or the next, make one request and run its tools. It then holds.
func (p *Pacer) Step() { p.set(true, true) }

// Pause has the task hold before its next request. Its subagents go on.
func (p *Pacer) Pause() { p.set(true, false) }

// Release ends stepping, and lets a held task go on.
func (p *Pacer) Release() { p.set(false, false) }

// Pace reports whether a task will hold before a request, and whether one does now.
func (p *Pacer) Pace() (stepping, held bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stepping, p.waiting != nil
}

func (p *Pacer) set(stepping, allowed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stepping, p.allowed = stepping, allowed
	if p.waiting != nil && (allowed || !stepping) {
		close(p.waiting)
		p.waiting, p.allowed = nil, false
	}
}

// Hold gives the step that waits until a request may go. After a wait it runs then,
// which can take in what the user has said meanwhile.
func (p *Pacer) Hold(publish func(event.Event), then func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		released := p.enter()
		if released == nil {
			return nil
		}
		publish(event.Held{Held: true})
		select {
		case <-released:
		case <-ctx.Done():
			p.Release()
		}
		publish(event.Held{})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return then(ctx)
	}
}

// enter returns nil if a request may go, and else a channel that is closed once it may.
func (p *Pacer) enter() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stepping && !p.allowed {
		p.waiting = make(chan struct{})
	}
	p.allowed = false
	return p.waiting
}
