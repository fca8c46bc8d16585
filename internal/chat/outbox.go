package chat

import (
	"sync"

	"github.com/lode/lode/agent/loop"
)

// maxJoined is the size in bytes up to which pieces of text that wait are joined.
const maxJoined = 8 << 10

// outbox hands events to the client in order, and never makes their source wait for it.
type outbox struct {
	emit  func(loop.Event)
	spawn func(func())

	mu              sync.Mutex
	waiting         []loop.Event
	sending, closed bool
}

func newOutbox(emit func(loop.Event), spawn func(func())) *outbox {
	return &outbox{emit: emit, spawn: spawn, closed: emit == nil}
}

func (o *outbox) put(events ...loop.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	for _, event := range events {
		if last := len(o.waiting) - 1; last >= 0 {
			if both, ok := joined(o.waiting[last], event); ok {
				o.waiting[last] = both
				continue
			}
		}
		o.waiting = append(o.waiting, event)
	}
	if !o.sending {
		o.sending = true
		o.spawn(o.send)
	}
}

// joined lets a client that has fallen behind a stream catch up in fewer steps.
func joined(first, second loop.Event) (loop.Event, bool) {
	switch a := first.(type) {
	case loop.Text:
		if b, ok := second.(loop.Text); ok && len(a.Text) < maxJoined {
			return loop.Text{Text: a.Text + b.Text}, true
		}
	case loop.Reasoning:
		if b, ok := second.(loop.Reasoning); ok && len(a.Text) < maxJoined {
			return loop.Reasoning{Text: a.Text + b.Text}, true
		}
	}
	return nil, false
}

func (o *outbox) send() {
	for event := o.next(); event != nil; event = o.next() {
		o.emit(event)
	}
}

func (o *outbox) next() (event loop.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.sending = len(o.waiting) > 0; o.sending {
		event, o.waiting[0] = o.waiting[0], nil
		o.waiting = o.waiting[1:]
	}
	return event
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed, o.waiting = true, nil
}
