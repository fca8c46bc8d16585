package audit

import (
	"context"
	"errors"
	"maps"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
)

// Record writes what is to be kept of an agent's event. parent is empty unless it is a subagent.
func (l *Log) Record(session, parent string, ev event.Event) {
	if entry := entryFor(ev); entry.Type != "" {
		entry.Session, entry.Parent = session, parent
		l.Write(entry)
	}
}

// entryFor gives a call and a test run a line before they begin, so that a kill leaves a trace.
func entryFor(ev event.Event) Entry {
	switch e := ev.(type) {
	case event.ToolCall:
		arguments := Arguments(e.Arguments)
		maps.DeleteFunc(arguments, func(_, value string) bool { return value == e.Subject })
		return Entry{Type: "tool_call", Call: e.ID, Tool: e.Name, Effect: string(e.Effect), Subject: e.Subject, Arguments: arguments}
	case event.ToolResult:
		return Entry{Type: "tool_result", Call: e.ID, Tool: e.Name, Status: string(e.Status), Bytes: len(e.Text)}
	case event.Testing:
		return Entry{Type: "test_start", Subject: e.Command}
	case event.TestResult:
		return Entry{Type: "test_result", Subject: e.Command, Status: string(e.Status), ExitCode: e.ExitCode, Reason: e.Reason}
	case event.Decided:
		return approval(e)
	case event.Exchange:
		return request(e)
	}
	return Entry{}
}

func approval(e event.Decided) Entry {
	entry := Entry{
		Type: "approval", Call: e.ID, Effect: string(e.Effect), Subject: e.Subject, Unsandboxed: e.Unsandboxed,
		Status: "denied", By: string(e.By), Mode: string(e.Mode), Always: e.Always, Reason: e.Reason,
	}
	if e.Allowed {
		entry.Status = "allowed"
	} else if e.By == approve.ByDeferral {
		entry.Status = "waiting"
	}
	return entry
}

func request(e event.Exchange) Entry {
	entry := Entry{
		Type: "request", Model: e.Model, Step: string(e.Step), Status: "ok", Millis: e.Took.Milliseconds(),
		Usage: e.Reply.Usage, Retries: e.Reply.Retries, Fallbacks: e.Reply.Fallbacks,
	}
	if errors.Is(e.Err, context.Canceled) {
		entry.Status = "interrupted"
	} else if e.Err != nil {
		entry.Status, entry.Reason = "failed", e.Err.Error()
	}
	return entry
}
