package audit

import (
	"crypto/rand"
	"time"

	"github.com/lode/lode/tools"
)

// Serve records a call that an MCP client makes, around run, which carries it out.
// Whether to ask first is for the client to decide, so it has no approval.
func (l *Log) Serve(tool, arguments string, run func() tools.Output) tools.Output {
	id, began := rand.Text()[:10], time.Now()
	l.Write(Entry{Type: "tool_call", Call: id, Tool: tool, Arguments: Arguments(arguments), By: "mcp"})
	output := run()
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
