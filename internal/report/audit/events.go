package audit

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/tools"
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
		Rule: e.Rule, Kept: string(e.Kept),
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

// Serve records a call that an MCP client makes, around run, which carries it out.
// run gives begin the action before that takes effect, unless the call is not valid.
// Whether to ask first is for the client to decide, so it has no approval.
func (l *Log) Serve(tool, arguments string, run func(begin func(tools.Action)) tools.Output) tools.Output {
	id, began := rand.Text()[:10], time.Now()
	var once sync.Once
	begin := func(action tools.Action) {
		once.Do(func() {
			entry := entryFor(event.ToolCall{ID: id, Name: tool, Arguments: arguments, Effect: action.Effect, Subject: action.Subject})
			entry.By = "mcp"
			l.Write(entry)
		})
	}
	output := run(begin)
	begin(tools.Action{})
	l.Write(Entry{
		Type: "tool_result", Call: id, Tool: tool, Status: string(output.Status), By: "mcp",
		Bytes: len(output.Text), Millis: time.Since(began).Milliseconds(),
	})
	return output
}

// Publish records the push of a branch and its pull request, around run, which gives the request's address.
func (l *Log) Publish(session, repository, head, base string, run func() (address string, err error)) error {
	entry := Entry{Type: "publish_start", Session: session, Subject: repository, Arguments: map[string]string{"head": head, "base": base}}
	l.Write(entry)
	address, err := run()
	entry.Type = "publish_result"
	if err != nil {
		entry.Status, entry.Reason = "failed", err.Error()
	} else {
		entry.Status, entry.Arguments["url"] = "ok", address
	}
	l.Write(entry)
	return err
}
