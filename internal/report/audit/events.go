package audit

import (
	"context"
	"errors"
	"maps"

	"github.com/lode/lode/agent/loop"
)

// Record writes what is to be kept of an agent's event. parent is empty unless it is a subagent.
func (l *Log) Record(session, parent string, event loop.Event) {
	if entry := entryFor(event); entry.Type != "" {
		entry.Session, entry.Parent = session, parent
		l.Write(entry)
	}
}

// entryFor gives a call and a test run a line before they begin, so that a kill leaves a trace.
func entryFor(event loop.Event) Entry {
	switch e := event.(type) {
	case loop.ToolCall:
		arguments := Arguments(e.Arguments)
		maps.DeleteFunc(arguments, func(_, value string) bool { return value == e.Subject })
		return Entry{Type: "tool_call", Call: e.ID, Tool: e.Name, Effect: string(e.Effect), Subject: e.Subject, Arguments: arguments}
	case loop.ToolResult:
		return Entry{Type: "tool_result", Call: e.ID, Tool: e.Name, Status: string(e.Status), Bytes: len(e.Text)}
	case loop.Testing:
		return Entry{Type: "test_start", Subject: e.Command}
	case loop.TestResult:
		return Entry{Type: "test_result", Subject: e.Command, Status: string(e.Status), ExitCode: e.ExitCode, Reason: e.Reason}
	case loop.Decided:
		return approval(e)
	case loop.Exchange:
		return request(e)
	}
	return Entry{}
}

func approval(e loop.Decided) Entry {
	entry := Entry{
		Type: "approval", Call: e.ID, Effect: string(e.Effect), Subject: e.Subject, Unsandboxed: e.Unsandboxed,
		Status: "denied", By: string(e.By), Mode: string(e.Mode), Always: e.Always, Reason: e.Reason,
	}
	if e.Allowed {
		entry.Status = "allowed"
	} else if e.By == loop.ByDeferral {
		entry.Status = "waiting"
	}
	return entry
}

func request(e loop.Exchange) Entry {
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
