package telemetry_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/report/telemetry"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func TestEachTaskHasItsOwnTrace(t *testing.T) {
	traces := make(chan string, 100)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var sent struct {
			ResourceSpans []struct {
				ScopeSpans []struct{ Spans []struct{ TraceID string } }
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
			t.Error(err)
			return
		}
		for _, span := range sent.ResourceSpans[0].ScopeSpans[0].Spans {
			traces <- span.TraceID
		}
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/json")

	emit, stop := telemetry.Trace(t.Context(), func(string) {})
	for _, ev := range []event.Event{
		event.Started{}, event.ToolCall{ID: "1"}, event.Done{Status: event.AwaitingApproval},
		event.Notice{},
		event.Started{}, event.ToolCall{ID: "1"}, event.ToolResult{ID: "1"}, event.Done{Status: event.Completed},
	} {
		emit(ev)
	}
	stop()
	close(traces)
	spans := map[string]int{}
	for trace := range traces {
		spans[trace]++
	}
	for _, count := range spans {
		if count != 2 {
			t.Errorf("a trace has %d spans", count)
		}
	}
	if len(spans) != 2 {
		t.Errorf("there are %d traces", len(spans))
	}
}
