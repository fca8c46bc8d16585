package console

import (
	"sync"

	"github.com/lode/lode/agent/event"
)

// hush holds events back while a question is open, as subagents go on working.
type hush struct {
	mu   sync.Mutex
	open bool
	held []func()
	last string // the subagent of the last event that was shown
}

// Undisturbed is emit, but for the time that a waits for an answer.
func (a *Asker) Undisturbed(emit func(event.Event)) func(event.Event) {
	return func(ev event.Event) {
		h := a.hush
		h.mu.Lock()
		defer h.mu.Unlock()
		show := func() {
			if n, ok := ev.(event.Nested); ok {
				h.last = n.Subagent
			} else if s, ok := ev.(event.Subagent); ok {
				h.last = s.ID
			} else {
				h.last = ""
			}
			emit(ev)
		}
		if h.open {
			h.held = append(h.held, show)
		} else {
			show()
		}
	}
}

// begin reports whether the last event came from whoever asks.
func (h *hush) begin(subagent string) (uninterrupted bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open = true
	return h.last == subagent
}

func (h *hush) end() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, show := range h.held {
		show()
	}
	h.open, h.held = false, nil
}
