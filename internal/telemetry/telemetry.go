// Package telemetry turns each task's events into an OpenTelemetry trace, after
// the GenAI semantic conventions, and sends it over OTLP/HTTP.
//
// It writes the two encodings itself, because the official SDK's packages
// would be initialised at every start of the binary, a search's too.
package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/llm"
	"github.com/lode/lode/internal/tools"
)

// Trace returns a function that hands the events of a conversation on to emit, and
// gives each task a trace if the environment names a collector. A trace is sent
// before its Done is handed on, so that a notice of failure can come first. Call
// stop afterwards, in case a task never ended.
func Trace(ctx context.Context, emit func(agent.Event)) (traced func(agent.Event), stop func()) {
	s, err := readSettings()
	if err != nil {
		emit(agent.Notice{Text: "no trace is sent: " + err.Error()})
	}
	if err != nil || s == nil {
		return emit, func() {}
	}
	var mu sync.Mutex
	var t *tracer // nil between tasks
	send := func() {
		if t == nil {
			return
		}
		if err := t.exporter.close(ctx); err != nil {
			emit(agent.Notice{Text: fmt.Sprintf("the trace did not reach %s in full: %v", s.endpoint.Host, err)})
		}
		t = nil
	}
	traced = func(event agent.Event) {
		mu.Lock()
		defer mu.Unlock()
		if _, starts := event.(agent.Started); starts {
			send()
			t = newTracer(startExporter(s), newID(16), "lode")
		}
		if t != nil {
			t.record(event)
		}
		if _, done := event.(agent.Done); done {
			send()
		}
		emit(event)
	}
	return traced, func() {
		mu.Lock()
		defer mu.Unlock()
		send()
	}
}

type tracer struct {
	exporter       *exporter
	trace          id
	session, model string

	run   *span
	step  *span // the open retrieval, request or test run
	calls map[string]*span

	name      string // of the agent
	above     id     // the span that a subagent's run hangs under
	subagents map[string]*tracer
}

func newTracer(exporter *exporter, trace id, name string) *tracer {
	return &tracer{exporter: exporter, trace: trace, name: name, calls: map[string]*span{}, subagents: map[string]*tracer{}}
}

func (t *tracer) record(event agent.Event) {
	switch e := event.(type) {
	case agent.Started:
		t.session, t.model = e.Session, e.Model
		t.run = t.begin("invoke_agent", t.name, "chain")
		t.run.set(append(modelAttributes(e.Model), attribute("gen_ai.agent.name", t.name), attribute("lode.window", e.Window))...)
	case agent.Retrieving:
		t.beginStep("retrieval", "code", "retriever").set(attribute("gen_ai.data_source.id", "code"), attribute("lode.step", string(e.Step)))
		t.content(t.step, "gen_ai.retrieval.query.text", clip(e.Query))
	case agent.Retrieved:
		t.endStep(func(s *span) {
			s.set(attribute("lode.retrieval.places", len(e.Places)), attribute("lode.retrieval.tokens", e.Tokens))
			t.content(s, "lode.retrieval.spans", toJSON(e.Places))
		})
	case agent.Requesting:
		t.requesting(e)
	case agent.Replied:
		t.endStep(func(s *span) { t.replied(s, e) })
	case agent.ToolCall:
		s := t.begin("execute_tool", e.Name, "tool")
		s.set(attribute("gen_ai.tool.name", e.Name), attribute("gen_ai.tool.call.id", e.ID), attribute("gen_ai.tool.type", "function"))
		t.content(s, "gen_ai.tool.call.arguments", clip(e.Arguments))
		t.calls[e.ID] = s
	case agent.ToolResult:
		t.toolResult(e)
	case agent.Testing:
		t.beginStep("execute_tool", "tests", "tool").set(attribute("gen_ai.tool.name", "tests"), attribute("lode.iteration", e.Iteration))
		t.content(t.step, "gen_ai.tool.call.arguments", toJSON(object{"command": e.Command}))
	case agent.TestResult:
		t.endStep(func(s *span) {
			s.conclude(string(e.Status), e.Status != agent.TestFailed && e.Status != agent.TestTimedOut)
			t.content(s, "gen_ai.tool.call.result", clip(e.Failures))
		})
	case agent.Subagent:
		t.subagent(e)
	case agent.Nested:
		t.nested(e)
	case agent.Done:
		t.done(e)
	}
}

// begin opens a span below the run's. LangSmith goes by its own word for the kind.
func (t *tracer) begin(operation, subject, langSmithKind string) *span {
	s := &span{id: newID(8), parent: t.above, name: operation + " " + subject, kind: kindInternal, start: time.Now()}
	if t.run != nil {
		s.parent = t.run.id
	}
	s.set(attribute("gen_ai.operation.name", operation), attribute("gen_ai.conversation.id", t.session), attribute("langsmith.span.kind", langSmithKind))
	return s
}

func (t *tracer) end(s *span) { t.exporter.add(s.finish(t.trace)) }

func (t *tracer) beginStep(operation, subject, langSmithKind string) *span {
	t.endStep(func(*span) {})
	t.step = t.begin(operation, subject, langSmithKind)
	return t.step
}

func (t *tracer) endStep(describe func(*span)) {
	if t.step != nil {
		describe(t.step)
		t.end(t.step)
		t.step = nil
	}
}

// content is the only way by which a span gets words of the user, the model or the project.
func (t *tracer) content(s *span, key, text string) {
	if t.exporter.content && text != "" {
		s.set(attribute(key, text))
	}
}

func (s *span) conclude(status string, ok bool) {
	if s.set(attribute("lode.status", status)); !ok {
		s.failure = status
	}
}

func (t *tracer) requesting(e agent.Requesting) {
	s := t.beginStep("chat", "", "llm")
	s.kind = kindClient
	s.set(attribute("lode.turn", e.Turn), attribute("lode.step", string(e.Step)))
	input := conventional(news(e.Request.Messages)...)
	t.content(s, "gen_ai.input.messages", input)
	if e.Turn == 1 {
		t.content(s, "gen_ai.system_instructions", toJSON([]object{textPart(e.Request.System)}))
		t.content(t.run, "gen_ai.input.messages", input)
	}
}

func (t *tracer) replied(s *span, e agent.Replied) {
	t.model = cmp.Or(e.Model, t.model)
	_, name := splitModel(t.model)
	s.name += name
	s.set(modelAttributes(t.model)...)
	s.set(usageAttributes("gen_ai.usage.", e.Usage)...)
	s.set(attribute("lode.retries", e.Retries), attribute("lode.fallbacks", e.Fallbacks))
	if e.Message.Role = llm.Assistant; e.Failed {
		s.failure = "request_failed"
	}
	t.content(s, "gen_ai.output.messages", conventional(e.Message))
}

func (t *tracer) toolResult(e agent.ToolResult) {
	if s := t.calls[e.ID]; s != nil {
		delete(t.calls, e.ID)
		s.conclude(string(e.Status), e.Status == tools.OK)
		t.content(s, "gen_ai.tool.call.result", clip(e.Text))
		t.end(s)
	}
}

func (t *tracer) done(e agent.Done) {
	t.endStep(func(s *span) { s.failure = string(e.Status) })
	for _, call := range t.calls { // its approval is deferred
		call.conclude(string(e.Status), true)
		t.end(call)
	}
	t.run.conclude(string(e.Status), e.Status.Finished() || e.Status == agent.AwaitingApproval)
	t.run.set(usageAttributes("lode.usage.", e.Usage)...) // under gen_ai, a backend that adds up spans would count them twice
	t.run.set(attribute("lode.turns", e.Turns), attribute("lode.retries", e.Retries), attribute("lode.fallbacks", e.Fallbacks))
	t.content(t.run, "gen_ai.output.messages", conventional(llm.Message{Role: llm.Assistant, Text: e.Answer}))
	t.content(t.run, "lode.reason", clip(e.Reason))
	t.end(t.run)
}

func splitModel(model string) (provider, name string) {
	provider, name, found := strings.Cut(model, ":")
	switch {
	case !found:
		return "unknown", model
	case provider == "gemini":
		return "gcp.gemini", name
	}
	return provider, name
}

func modelAttributes(model string) []message {
	provider, name := splitModel(model)
	return []message{
		attribute("gen_ai.provider.name", provider),
		attribute("gen_ai.system", provider), // its name in earlier conventions
		attribute("gen_ai.request.model", name),
	}
}

func usageAttributes(prefix string, u llm.Usage) []message {
	attributes := []message{
		attribute(prefix+"input_tokens", u.Input),
		attribute(prefix+"output_tokens", u.Output),
		attribute(prefix+"cache_read.input_tokens", u.Cached),
		attribute("lode.usage.estimated", u.Estimated),
	}
	if !u.Unpriced {
		attributes = append(attributes, attribute("lode.usage.estimated_cost_usd", u.Cost))
	}
	return attributes
}
