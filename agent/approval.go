package agent

import (
	"context"

	"github.com/lode/lode/agent/approve"
)

// Permission says what may happen without approval. Under each, looking at the
// code needs none, and destructive commands are refused.
type Permission string

// The permissions, with the values that --permission takes.
const (
	ReadOnly    Permission = "plan"         // edits and commands are refused
	Ask         Permission = "default"      // edits, commands and secrets need approval
	AcceptEdits Permission = "accept-edits" // commands and secrets need approval
	Bypass      Permission = "bypass"       // as --yes: leaving the sandbox still needs approval
)

// Approval is an action that waits for a [Decision]. The model wrote its texts,
// so escape them for a terminal or a page.
type Approval struct {
	// Effect is "change" for an edit, "command", "secret" for reading a file that may hold
	// credentials, "reach" for a request to another host, or "external" for an MCP server's tool.
	// Refuse one that you do not know.
	Effect      string
	Subject     string // the path, command or address, whole
	Diff        string // of an edit, in unified form
	Unsandboxed bool   // the command is to run outside the sandbox
	Background  bool   // the command is to keep running, until the conversation ends
}

// Decision answers one [Approval]. The zero value refuses.
type Decision struct {
	Allow bool
	// Unsandboxed must be set beside Allow for a command to leave the sandbox,
	// and have all the user's rights. Set it only on a person's word.
	Unsandboxed bool
	Reason      string // for a refusal; the model reads it
}

type approver func(context.Context, Approval) Decision

func (ask approver) Approve(ctx context.Context, request approve.Request) (approve.Decision, error) {
	if ask == nil {
		return approve.Decision{ByRule: true, Reason: "this needs approval, and there is nobody to ask. Do without it"}, nil
	}
	decision := ask(ctx, Approval{
		Effect: string(request.Effect), Subject: request.Subject, Diff: request.Diff,
		Unsandboxed: request.Unsandboxed, Background: request.Background,
	})
	if decision.Allow && request.Unsandboxed && !decision.Unsandboxed {
		return approve.Decision{ByRule: true, Reason: "no command may leave the sandbox. Do without it"}, ctx.Err()
	}
	return approve.Decision{Allowed: decision.Allow, Reason: decision.Reason}, ctx.Err()
}
