// Package telemetry turns each task's events into an OpenTelemetry trace, after
// the GenAI semantic conventions, and sends it over OTLP/HTTP.
//
// It writes the two encodings itself, because the official SDK's packages
// would be initialised at every start of the binary, a search's too.
package telemetry

import (
	"context"
	"fmt"
	"sync"

	"github.com/lode/lode/agent/event"
)

// Trace returns a function that takes the events of tasks, and gives each task a trace if the environment names a
// collector. The trace has been sent when its Done returns. Call stop afterwards, in case a task never ended.
func Trace(ctx context.Context, notify func(string)) (traced func(event.Event), stop func()) {
	s, err := readSettings()
	if err != nil {
		notify("no trace is sent: " + err.Error())
	}
	if err != nil || s == nil {
		return func(event.Event) {}, func() {}
	}
	var mu sync.Mutex
	var t *tracer // nil between tasks
	send := func() {
		if t == nil {
			return
		}
		if err := t.exporter.close(ctx); err != nil {
			notify(fmt.Sprintf("the trace did not reach %s in full: %v", s.endpoint.Host, err))
		}
		t = nil
	}
	traced = func(ev event.Event) {
		mu.Lock()
		defer mu.Unlock()
		if _, starts := ev.(event.Started); starts {
			send()
			t = newTracer(startExporter(s), newID(16), "lode")
		}
		if t != nil {
			t.record(ev)
		}
		if _, done := ev.(event.Done); done {
			send()
		}
	}
	return traced, func() {
		mu.Lock()
		defer mu.Unlock()
		send()
	}
}
