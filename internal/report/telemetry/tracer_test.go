package telemetry_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/internal/report/telemetry"
)

// parents traces the events that send emits, and gives the name of the span above each span.
func parents(t *testing.T, send func(emit func(loop.Event))) map[string]string {
	type span struct{ TraceID, SpanID, ParentSpanID, Name string }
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

	emit, stop := telemetry.Trace(t.Context(), func(loop.Event) {})
	send(emit)
	stop()
	close(received)
	spans, above := map[string]span{}, map[string]string{}
	for s := range received {
		spans[s.TraceID+s.SpanID] = s
	}
	for _, s := range spans {
		above[s.Name] = spans[s.TraceID+s.ParentSpanID].Name
	}
	return above
}

func TestASubagentHangsUnderItsCall(t *testing.T) {
	above := parents(t, func(emit func(loop.Event)) {
		emit(loop.Started{})
		emit(loop.ToolCall{ID: "c", Name: "task"})
		emit(loop.Subagent{ID: "1", CallID: "c", Kind: "explore"})
		for _, event := range []loop.Event{loop.Started{Model: "p:m"}, loop.Requesting{}, loop.Replied{}, loop.ToolCall{ID: "c", Name: "read"}, loop.ToolResult{ID: "c"}, loop.Done{}} {
			emit(loop.Nested{Subagent: "1", Event: event})
		}
		emit(loop.ToolResult{ID: "c"})
		emit(loop.Done{})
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
		above := parents(t, func(emit func(loop.Event)) {
			emit(loop.Started{Model: "p:m"})
			emit(loop.Summary{Usage: usage})
			emit(loop.Done{})
		})
		if above["chat m"] != want {
			t.Errorf("with %+v: got %q", usage, above)
		}
	}
}
