package telemetry

import (
	"cmp"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// tracer turns the events of one task, or of one subagent, into spans.
type tracer struct {
	exporter       *exporter
	trace          id
	session, model string

	run   *span
	step  *span // the open retrieval, request or test run
	calls map[string]*span

	name      string // of the agent
	parent    id     // the span that a subagent's run hangs under
	subagents map[string]*tracer
}

func newTracer(exporter *exporter, trace id, name string) *tracer {
	return &tracer{exporter: exporter, trace: trace, name: name, calls: map[string]*span{}, subagents: map[string]*tracer{}}
}

func (t *tracer) record(ev event.Event) {
	switch e := ev.(type) {
	case event.Started:
		t.session, t.model = e.Session, e.Model
		t.run = t.begin("invoke_agent", t.name, "chain")
		t.run.set(append(modelAttributes(e.Model), attribute("gen_ai.agent.name", t.name), attribute("lode.window", e.Window))...)
	case event.Retrieving:
		t.beginStep("retrieval", "code", "retriever").set(attribute("gen_ai.data_source.id", "code"), attribute("lode.step", string(e.Step)))
		t.content(t.step, "gen_ai.retrieval.query.text", clip(e.Query))
	case event.Retrieved:
		t.endStep(func(s *span) {
			s.set(attribute("lode.retrieval.places", len(e.Places)), attribute("lode.retrieval.tokens", e.Tokens))
			t.content(s, "lode.retrieval.spans", toJSON(e.Places))
		})
	case event.Requesting:
		t.requesting(e)
	case event.Replied:
		t.replied(e)
	case event.Snipped, event.Compacted: // the task has gone on after a request that was too long
		t.endStep(func(*span) {})
	case event.ToolCall:
		s := t.begin("execute_tool", e.Name, "tool")
		s.set(attribute("gen_ai.tool.name", e.Name), attribute("gen_ai.tool.call.id", e.ID), attribute("gen_ai.tool.type", "function"))
		t.content(s, "gen_ai.tool.call.arguments", clip(e.Arguments))
		t.calls[e.ID] = s
	case event.ToolResult:
		t.toolResult(e)
	case event.Testing:
		t.beginStep("execute_tool", "tests", "tool").set(attribute("gen_ai.tool.name", "tests"), attribute("lode.iteration", e.Iteration))
		t.content(t.step, "gen_ai.tool.call.arguments", toJSON(object{"command": e.Command}))
	case event.TestResult:
		t.endStep(func(s *span) {
			s.conclude(string(e.Status), !e.Failing())
			t.content(s, "gen_ai.tool.call.result", clip(e.Failures))
		})
	case event.Summary:
		t.summary(e)
	case event.Subagent:
		t.subagent(e)
	case event.Nested:
		if child := t.subagents[e.Subagent]; child != nil {
			child.record(e.Event)
		}
	case event.Done:
		t.done(e)
	}
}

// begin opens a span below the run's. LangSmith goes by its own word for the kind.
func (t *tracer) begin(operation, subject, langSmithKind string) *span {
	s := &span{id: newID(8), parent: t.parent, name: operation + " " + subject, kind: kindInternal, start: time.Now()}
	if operation == "chat" {
		s.kind = kindClient
	}
	if t.run != nil {
		s.parent = t.run.id
	}
	s.set(attribute("gen_ai.operation.name", operation), attribute("gen_ai.conversation.id", t.session))
	s.set(attribute("langsmith.span.kind", langSmithKind))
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
	s.set(attribute("lode.status", status))
	if !ok {
		s.failure = status
	}
}

func (t *tracer) requesting(e event.Requesting) {
	s := t.beginStep("chat", "", "llm")
	s.set(attribute("lode.turn", e.Turn), attribute("lode.step", string(e.Step)))
	input := messagesJSON(sinceLastReply(e.Request.Messages)...)
	t.content(s, "gen_ai.input.messages", input)
	if e.Turn == 1 {
		t.content(s, "gen_ai.system_instructions", toJSON([]object{textPart(e.Request.System)}))
		t.content(t.run, "gen_ai.input.messages", input)
	}
}

// replied leaves the span of a failed request open, as only the task's end says whether the user stopped it.
func (t *tracer) replied(e event.Replied) {
	s := t.step
	if s == nil {
		return
	}
	t.model = cmp.Or(e.Model, t.model)
	t.describeChat(s, e.Usage)
	s.set(attribute("lode.retries", e.Retries), attribute("lode.fallbacks", e.Fallbacks))
	e.Message.Role = llm.Assistant // a failed request leaves it empty
	t.content(s, "gen_ai.output.messages", messagesJSON(e.Message))
	if e.Failed {
		s.failure, s.length = "request_failed", time.Since(s.start)
	} else {
		t.endStep(func(*span) {})
	}
}

// describeChat completes the span of a request, once it is known which model answered.
func (t *tracer) describeChat(s *span, usage llm.Usage) {
	_, name := splitModel(t.model)
	s.name += name
	s.set(modelAttributes(t.model)...)
	s.set(usageAttributes("gen_ai.usage.", usage)...)
}

// summary gives the request for a summary a span. It has no length, as the
// request is made in the background and reported afterwards.
func (t *tracer) summary(e event.Summary) {
	if e.Usage == (llm.Usage{}) {
		return
	}
	s := t.begin("chat", "", "llm")
	s.set(attribute("lode.step", string(session.Summarise)))
	t.describeChat(s, e.Usage)
	s.conclude(e.Stage, e.Stage != session.SummaryRejected)
	t.end(s)
}

func (t *tracer) toolResult(e event.ToolResult) {
	if s := t.calls[e.ID]; s != nil {
		delete(t.calls, e.ID)
		s.conclude(string(e.Status), e.Status == tools.OK)
		t.content(s, "gen_ai.tool.call.result", clip(e.Text))
		t.end(s)
	}
}

func (t *tracer) done(e event.Done) {
	t.endStep(func(s *span) {
		if s.failure == "" || e.Status == event.Interrupted {
			s.failure = string(e.Status)
		}
	})
	for _, call := range t.calls { // its approval is deferred
		call.conclude(string(e.Status), true)
		t.end(call)
	}
	t.run.conclude(string(e.Status), e.Status.Finished() || e.Status == event.AwaitingApproval)
	t.run.set(usageAttributes("lode.usage.", e.Usage)...) // under gen_ai, a backend that adds up spans would count them twice
	t.run.set(attribute("lode.turns", e.Turns), attribute("lode.retries", e.Retries), attribute("lode.fallbacks", e.Fallbacks))
	t.content(t.run, "gen_ai.output.messages", messagesJSON(llm.Message{Role: llm.Assistant, Text: e.Answer}))
	t.content(t.run, "lode.reason", clip(e.Reason))
	t.end(t.run)
}

// subagent gives a new subagent a tracer, whose run hangs under the call that started it.
func (t *tracer) subagent(e event.Subagent) {
	if t.subagents[e.ID] != nil {
		return
	}
	child := newTracer(t.exporter, t.trace, e.Kind)
	child.parent = t.run.id
	if t.calls[e.CallID] != nil {
		child.parent = t.calls[e.CallID].id
	}
	t.subagents[e.ID] = child
}
