package agent

import (
	"encoding/json"
	"sync"

	"github.com/lode/lode/agent/event"
)

// Event is something that happened. Later releases may add types and fields.
type Event struct {
	Type string          // such as "text", "tool_call", "notice" or "done"
	JSON json.RawMessage // the object that `lode run --json` prints for it, with its "type"
}

// emitter hands over one event at a time, though notices come from any goroutine.
func emitter(onEvent func(Event)) func(event.Event) {
	if onEvent == nil {
		return func(event.Event) {}
	}
	var mu sync.Mutex
	return func(ev event.Event) {
		mu.Lock()
		defer mu.Unlock()
		onEvent(Event{Type: ev.Type(), JSON: event.JSON(ev)})
	}
}
