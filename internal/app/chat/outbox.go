package chat

import (
	"sync"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/command"
)

// maxJoined is the size in bytes up to which pieces of text that wait are joined.
const maxJoined = 8 << 10

// outbox hands events to the client in order, and never makes their source wait for it.
type outbox struct {
	emit  func(event.Event)
	spawn func(func())

	mu              sync.Mutex
	waiting         []event.Event
	sending, closed bool
}

func newOutbox(emit func(event.Event), spawn func(func())) *outbox {
	return &outbox{emit: emit, spawn: spawn, closed: emit == nil}
}

func (o *outbox) put(events ...event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	for _, ev := range events {
		if last := len(o.waiting) - 1; last >= 0 {
			if both, ok := joined(o.waiting[last], ev); ok {
				o.waiting[last] = both
				continue
			}
		}
		o.waiting = append(o.waiting, ev)
	}
	if !o.sending {
		o.sending = true
		o.spawn(o.send)
	}
}

// tell puts plain words, if there are any.
func (o *outbox) tell(text string) {
	if text != "" {
		o.put(command.Output{Text: text})
	}
}

// joined lets a client that has fallen behind a stream catch up in fewer steps.
func joined(first, second event.Event) (event.Event, bool) {
	switch a := first.(type) {
	case event.Text:
		if b, ok := second.(event.Text); ok && len(a.Text) < maxJoined {
			return event.Text{Text: a.Text + b.Text}, true
		}
	case event.Reasoning:
		if b, ok := second.(event.Reasoning); ok && len(a.Text) < maxJoined {
			return event.Reasoning{Text: a.Text + b.Text}, true
		}
	}
	return nil, false
}

func (o *outbox) send() {
	for ev := o.next(); ev != nil; ev = o.next() {
		o.emit(ev)
	}
}

func (o *outbox) next() (ev event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sending = len(o.waiting) > 0
	if o.sending {
		ev, o.waiting[0] = o.waiting[0], nil
		o.waiting = o.waiting[1:]
	}
	return ev
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed, o.waiting = true, nil
}
