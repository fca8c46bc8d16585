package telemetry

import "github.com/lode/lode/agent/event"

// subagent gives one that is new a tracer, whose run hangs under the call that started it.
func (t *tracer) subagent(e event.Subagent) {
	if t.subagents[e.ID] != nil {
		return
	}
	child := newTracer(t.exporter, t.trace, e.Kind)
	if child.above = t.run.id; t.calls[e.CallID] != nil {
		child.above = t.calls[e.CallID].id
	}
	t.subagents[e.ID] = child
}

func (t *tracer) nested(e event.Nested) {
	if child := t.subagents[e.Subagent]; child != nil {
		child.record(e.Event)
	}
}
