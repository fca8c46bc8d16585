package chat

import (
	"sync"

	"github.com/lode/lode/internal/agent"
)

// maxJoined is the size in bytes up to which pieces of text that wait are joined.
const maxJoined = 8 << 10

// outbox hands events to the client in order, and never makes their source wait for it.
type outbox struct {
	emit  func(agent.Event)
	spawn func(func())

	mu              sync.Mutex
	waiting         []agent.Event
	sending, closed bool
}

func newOutbox(emit func(agent.Event), spawn func(func())) *outbox {
	return &outbox{emit: emit, spawn: spawn, closed: emit == nil}
}

func (o *outbox) put(events ...agent.Event) {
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
func joined(first, second agent.Event) (agent.Event, bool) {
	switch a := first.(type) {
	case agent.Text:
		if b, ok := second.(agent.Text); ok && len(a.Text) < maxJoined {
			return agent.Text{Text: a.Text + b.Text}, true
		}
	case agent.Reasoning:
		if b, ok := second.(agent.Reasoning); ok && len(a.Text) < maxJoined {
			return agent.Reasoning{Text: a.Text + b.Text}, true
		}
	}
	return nil, false
}

func (o *outbox) send() {
	for event := o.next(); event != nil; event = o.next() {
		o.emit(event)
	}
}

func (o *outbox) next() (event agent.Event) {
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
