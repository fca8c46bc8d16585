package agent

import (
	"context"

	"github.com/lode/lode/tools"
)

// Approver decides whether an action may run, usually by asking the user.
type Approver interface {
	Approve(ctx context.Context, request Approval) (Decision, error)
}

// Approval is an action that needs leave: a change, a command, or the reading
// of a secret. The ToolCall or Testing event for it has just been emitted.
type Approval struct {
	Effect  tools.Effect
	Subject string
	Diff    string
}

// Decision answers an Approval.
type Decision struct {
	Allowed bool
	Reason  string // for a refusal; the model sees it
}

// Always is an Approver that gives the same decision every time.
type Always Decision

// Approve implements [Approver].
func (a Always) Approve(context.Context, Approval) (Decision, error) { return Decision(a), nil }
