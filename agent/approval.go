package agent

import (
	"context"
	"slices"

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

// Safety says what may happen without asking, and which tools there are.
type Safety struct{}

func (a *Agent) allowedTools() ([]tools.Tool, error) {
	return slices.DeleteFunc(a.config.Workspace.Tools(), func(tool tools.Tool) bool { return tool.Name == "search" && a.config.NoRetrieval }), nil
}
