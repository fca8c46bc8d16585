package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// traceCollector decodes what it is sent with the official types.
type traceCollector struct {
	url string

	mu       sync.Mutex
	request  *http.Request
	raw      []byte
	resource map[string]string
	spans    []*otlp.Span
}

func collectTraces(t *testing.T) *traceCollector {
	c := &traceCollector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if err := c.receive(r); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *traceCollector) receive(r *http.Request) (err error) {
	reader := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if reader, err = gzip.NewReader(reader); err != nil {
			return err
		}
	}
	body, err := io.ReadAll(reader)
	if err != nil {
		return err
	}
	var data otlp.TracesData // has the fields of an export request, and needs no gRPC
	switch kind := r.Header.Get("Content-Type"); kind {
	case "application/x-protobuf":
		err = proto.Unmarshal(body, &data)
	case "application/json": // OTLP has ids in hexadecimal, where protojson wants base64
		err = protojson.Unmarshal(regexp.MustCompile(`Id":"\w*`).ReplaceAllFunc(body, func(id []byte) []byte {
			raw, _ := hex.DecodeString(string(id[5:])) // a bad id comes out short
			return []byte(`Id":"` + base64.StdEncoding.EncodeToString(raw))
		}), &data)
	default:
		err = fmt.Errorf("the content type is %q", kind)
	}
	c.request, c.raw = r, append(c.raw, body...)
	for _, resource := range data.ResourceSpans {
		c.resource = spanAttributes(resource.Resource.Attributes)
		c.spans = append(c.spans, resource.ScopeSpans[0].Spans...)
	}
	return err
}

func spanAttributes(pairs []*common.KeyValue) map[string]string {
	values := map[string]string{}
	for _, pair := range pairs {
		value := pair.Value.ProtoReflect()
		values[pair.Key] = value.Get(value.WhichOneof(value.Descriptor().Oneofs().Get(0))).String()
	}
	return values
}

func TestARunIsOneTrace(t *testing.T) {
	for _, c := range []struct {
		name, path, service string
		content             bool
		env                 []string
	}{
		{"protobuf", "/otel/v1/traces", "lode", false, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=URL/otel/"}},
		{"json", "/mine", "shop", false, []string{
			"OTEL_EXPORTER_OTLP_ENDPOINT=URL", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=URL/mine", "OTEL_EXPORTER_OTLP_PROTOCOL=http/json", "OTEL_SERVICE_NAME=shop",
		}},
		{"content", "/v1/traces", "lode", true, []string{
			"OTEL_EXPORTER_OTLP_ENDPOINT=URL", "OTEL_EXPORTER_OTLP_COMPRESSION=gzip", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m, got := newMetered(t), collectTraces(t)
			for _, variable := range c.env {
				m.env = append(m.env, strings.Replace(variable, "URL", got.url, 1))
			}
			m.env = append(m.env, "OTEL_EXPORTER_OTLP_HEADERS=x-api-key=a+b==, Langsmith-Project=my%20shop", "OTEL_RESOURCE_ATTRIBUTES=team=a%2Cb%ff")
			done, out, _ := m.run(secondTry())
			got.mu.Lock()
			defer got.mu.Unlock()
			if done.Status != event.Completed || got.request == nil || strings.Contains(out, "the trace") {
				t.Fatal(out)
			}
			if r := got.request; r.URL.Path != c.path || r.Header.Get("X-Api-Key") != "a+b==" || r.Header.Get("Langsmith-Project") != "my shop" ||
				got.resource["service.name"] != c.service || got.resource["team"] != "a,b\uFFFD" {
				t.Errorf("got %s %v %v", r.URL, r.Header, got.resource)
			}
			for _, words := range []string{"raise the discount", "price.sh", "by air", "seq 100", "zeppelin", "The discount is 10"} {
				if bytes.Contains(got.raw, []byte(words)) != c.content {
					t.Errorf("%q was sent: %v", words, !c.content)
				}
			}
			checkSpans(t, got.spans, done)
		})
	}
}

func checkSpans(t *testing.T, spans []*otlp.Span, done event.Done) {
	root := spans[len(spans)-1]
	var outline []string
	input := 0
	for _, s := range spans {
		values := spanAttributes(s.Attributes)
		outline = append(outline, strings.TrimSpace(s.Name+" "+values["lode.step"]+values["error.type"]))
		var tokens int
		_, _ = fmt.Sscan(values["gen_ai.usage.input_tokens"], &tokens) // only requests have any
		input += tokens
		if len(s.TraceId) != 16 || len(s.SpanId) != 8 || !bytes.Equal(s.TraceId, root.TraceId) || (s != root) != bytes.Equal(s.ParentSpanId, root.SpanId) ||
			s.StartTimeUnixNano < root.StartTimeUnixNano || s.EndTimeUnixNano < s.StartTimeUnixNano || s.StartTimeUnixNano == 0 ||
			(s.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR) != (values["error.type"] != "") ||
			(s.Kind == otlp.Span_SPAN_KIND_CLIENT) != (values["gen_ai.operation.name"] == "chat") || values["gen_ai.conversation.id"] != done.Session {
			t.Errorf("got %v", s)
		}
	}
	want := []string{
		"retrieval code plan", "chat scripted plan", "execute_tool read", "execute_tool bash", "execute_tool read failed",
		"chat scripted act", "execute_tool edit", "chat scripted act", "execute_tool tests failed",
		"retrieval code reflect", "chat scripted reflect", "execute_tool edit", "chat scripted act", "execute_tool tests", "invoke_agent lode",
	}
	if !slices.Equal(outline, want) || input != done.Usage.Input || len(root.ParentSpanId) != 0 {
		t.Errorf("%d of %d tokens in %q", input, done.Usage.Input, outline)
	}
}

func TestNoTraceUnlessAskedFor(t *testing.T) {
	t.Parallel()
	got := collectTraces(t)
	for variable, notice := range map[string]string{
		"OTEL_SDK_DISABLED=True":                 "",
		"OTEL_TRACES_EXPORTER=none":              "",
		"OTEL_EXPORTER_OTLP_ENDPOINT=":           "",
		"OTEL_EXPORTER_OTLP_ENDPOINT=no-scheme":  "OTEL_EXPORTER_OTLP_ENDPOINT is not an http",
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc":       "use http/protobuf or http/json",
		"OTEL_EXPORTER_OTLP_TRACES_TIMEOUT=5s":   "milliseconds",
		"OTEL_EXPORTER_OTLP_HEADERS=a=b,hunter2": "item 2 of OTEL_EXPORTER_OTLP_HEADERS",
	} {
		m := newMetered(t)
		m.env = append(m.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+got.url, variable)
		done, out, _ := m.run([]modeltest.Reply{modeltest.Say("Fine.")})
		if done.Status != event.Completed || strings.Contains(out, "no trace is sent") != (notice != "") || !strings.Contains(out, notice) || strings.Contains(out, "hunter2") {
			t.Errorf("with %s:\n%s", variable, out)
		}
	}
	got.mu.Lock()
	defer got.mu.Unlock()
	if got.request != nil {
		t.Errorf("got %v", got.spans)
	}
}

func TestABadCollectorCostsOneNotice(t *testing.T) {
	testenv.Slow(t, "it waits for processes or timeouts")
	t.Parallel()
	serve := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	elsewhere := serve(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	var asked atomic.Int32
	for _, c := range []struct{ endpoint, timeout, notice string }{
		{"http://user:hunter2@" + dead + "/?key=hunter2", "60000", "connection refused"},
		{serve(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }), "60000", "403 Forbidden"},
		{serve(http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP), "60000", "307"},
		{serve(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // so that the server sees the client leave
			<-r.Context().Done()
		}), "100", "did not answer in time"},
		{serve(func(w http.ResponseWriter, _ *http.Request) {
			if asked.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}), "60000", ""},
	} {
		m := newMetered(t)
		m.env = append(m.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.endpoint, "OTEL_EXPORTER_OTLP_TIMEOUT="+c.timeout)
		done, out, _ := m.run([]modeltest.Reply{modeltest.Say("Fine.")})
		if done.Status != event.Completed || strings.Count(out, "the trace did not reach") != min(len(c.notice), 1) || !strings.Contains(out, c.notice) || strings.Contains(out, "hunter2") {
			t.Errorf("want %q in:\n%s", c.notice, out)
		}
	}
}
