package audit

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/tools"
)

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
	l.Write(Entry{Type: "tool_result", Call: id, Tool: tool, Status: string(output.Status), By: "mcp", Bytes: len(output.Text), Millis: time.Since(began).Milliseconds()})
	return output
}

// Publish records the push of a branch and its pull request, around run, which gives the request's address.
func (l *Log) Publish(session, repository, head, base string, run func() (address string, err error)) error {
	entry := Entry{Type: "publish_start", Session: session, Subject: repository, Arguments: map[string]string{"head": head, "base": base}}
	l.Write(entry)
	address, err := run()
	if entry.Type = "publish_result"; err != nil {
		entry.Status, entry.Reason = "failed", err.Error()
	} else {
		entry.Status, entry.Arguments["url"] = "ok", address
	}
	l.Write(entry)
	return err
}
