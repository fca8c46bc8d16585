package telemetry_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/report/telemetry"
)

type span struct {
	TraceID, SpanID, ParentSpanID, Name string
	Status                              struct{ Message string }
}

// traced gives the spans of the events that send emits, by their trace's id and their own.
func traced(t *testing.T, send func(emit func(event.Event))) map[string]span {
	received := make(chan span, 100)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var sent struct {
			ResourceSpans []struct{ ScopeSpans []struct{ Spans []span } }
		}
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
			t.Error(err)
			return
		}
		for _, s := range sent.ResourceSpans[0].ScopeSpans[0].Spans {
			received <- s
		}
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/json")

	emit, stop := telemetry.Trace(t.Context(), func(string) {})
	send(emit)
	stop()
	close(received)
	spans := map[string]span{}
	for s := range received {
		spans[s.TraceID+s.SpanID] = s
	}
	return spans
}

// parents gives the name of the span above each span.
func parents(t *testing.T, send func(emit func(event.Event))) map[string]string {
	spans, above := traced(t, send), map[string]string{}
	for _, s := range spans {
		above[s.Name] = spans[s.TraceID+s.ParentSpanID].Name
	}
	return above
}

func TestASubagentHangsUnderItsCall(t *testing.T) {
	above := parents(t, func(emit func(event.Event)) {
		emit(event.Started{})
		emit(event.ToolCall{ID: "c", Name: "task"})
		emit(event.Subagent{ID: "1", CallID: "c", Kind: "explore"})
		for _, ev := range []event.Event{event.Started{Model: "p:m"}, event.Requesting{}, event.Replied{}, event.ToolCall{ID: "c", Name: "read"}, event.ToolResult{ID: "c"}, event.Done{}} {
			emit(event.Nested{Subagent: "1", Event: ev})
		}
		emit(event.ToolResult{ID: "c"})
		emit(event.Done{})
	})
	if !maps.Equal(above, map[string]string{
		"invoke_agent lode": "", "execute_tool task": "invoke_agent lode", "invoke_agent explore": "execute_tool task",
		"chat m": "invoke_agent explore", "execute_tool read": "invoke_agent explore",
	}) {
		t.Errorf("got %q", above)
	}
}

func TestTheRequestForASummaryHasASpan(t *testing.T) {
	for usage, want := range map[llm.Usage]string{{}: "", {Input: 900, Output: 50}: "invoke_agent lode"} {
		above := parents(t, func(emit func(event.Event)) {
			emit(event.Started{Model: "p:m"})
			emit(event.Summary{Usage: usage})
			emit(event.Done{})
		})
		if above["chat m"] != want {
			t.Errorf("with %+v: got %q", usage, above)
		}
	}
}

func TestAStoppedRequestHasNotFailed(t *testing.T) {
	for _, c := range []struct {
		after []event.Event
		want  string
	}{
		{[]event.Event{event.Done{Status: event.Interrupted}}, "interrupted"},
		{[]event.Event{event.Done{Status: event.Failed}}, "request_failed"},
		{[]event.Event{event.Snipped{}, event.Done{Status: event.Interrupted}}, "request_failed"},
	} {
		failures := map[string]string{}
		for _, s := range traced(t, func(emit func(event.Event)) {
			for _, ev := range append([]event.Event{event.Started{Model: "p:m"}, event.Requesting{}, event.Replied{Failed: true}}, c.after...) {
				emit(ev)
			}
		}) {
			failures[s.Name] = s.Status.Message
		}
		if failures["chat m"] != c.want {
			t.Errorf("after %+v: got %q, want %s", c.after, failures, c.want)
		}
	}
}
