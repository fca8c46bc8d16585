package loop

import (
	"context"
	"sync"
)

// pacer says whether the next request may go.
type pacer struct {
	mu       sync.Mutex
	stepping bool
	allowed  bool          // one request may, though stepping
	waiting  chan struct{} // not nil while the task is held
}

// Step lets the running task, or the next, make one request and run its tools. It then holds.
func (a *Agent) Step() { a.pace.set(true, true) }

// Pause has the task hold before its next request. Its subagents go on.
func (a *Agent) Pause() { a.pace.set(true, false) }

// Release ends stepping, and lets a held task go on.
func (a *Agent) Release() { a.pace.set(false, false) }

// Pace reports whether a task will hold before a request, and whether one does now.
func (a *Agent) Pace() (stepping, held bool) {
	a.pace.mu.Lock()
	defer a.pace.mu.Unlock()
	return a.pace.stepping, a.pace.waiting != nil
}

func (p *pacer) set(stepping, allowed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stepping, p.allowed = stepping, allowed; p.waiting != nil && (allowed || !stepping) {
		close(p.waiting)
		p.waiting, p.allowed = nil, false
	}
}

// admit returns nil if a request may go, and else a channel that is closed once it may.
func (p *pacer) admit() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stepping && !p.allowed {
		p.waiting = make(chan struct{})
	}
	p.allowed = false
	return p.waiting
}

// hold waits for leave to make a request, and takes in what the user said meanwhile.
func (r *run) hold(ctx context.Context) error {
	leave := r.pace.admit()
	if leave == nil {
		return nil
	}
	r.config.Emit(Held{true})
	select {
	case <-leave:
	case <-ctx.Done():
		r.Release()
	}
	if r.config.Emit(Held{false}); ctx.Err() != nil {
		return ctx.Err()
	}
	return r.heed(ctx)
}
