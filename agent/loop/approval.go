package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lode/lode/tools"
)

// Approver decides whether an action may run, usually by asking the user.
type Approver interface {
	Approve(ctx context.Context, request Approval) (Decision, error)
}

// Approval is an action that needs leave: any that does more than look at
// the project's code. The ToolCall or Testing event for it has just been emitted.
type Approval struct {
	Effect  tools.Effect `json:"effect"`
	Subject string       `json:"subject"`
	Diff    string       `json:"diff,omitempty"`
	Grant   string       `json:"grant,omitempty"` // what "always" allows, if not this very command
	// Unsandboxed marks a command that is to run outside the sandbox. Only a
	// person may allow that, and only once.
	Unsandboxed bool `json:"unsandboxed,omitempty"`
	// Strangers marks a call to another host or program in a conversation that holds strangers' text. No mode allows it.
	Strangers bool `json:"strangers,omitempty"`

	Check bool `json:"check,omitempty"` // the command is the task's own check, and not the project's tests
	// Edited marks a call that follows an edited request. Only a person may allow it, and only once, even if it only looks.
	Edited bool `json:"edited,omitempty"`

	CallID string `json:"call_id,omitempty"` // of the ToolCall; empty for a test run
	// Subagent is the id of the one that asks, if one does. Its ToolCall was [Nested], and other events may have come since.
	Subagent string `json:"subagent,omitempty"`
}

// Repeatable reports whether the request can be allowed for good.
func (a Approval) Repeatable() bool {
	return (a.Effect == tools.Executes || a.Grant != "") && !a.Unsandboxed && !a.Edited
}

// covered is what an "always" for a settles.
func (a Approval) covered() string { return string(a.Effect) + " " + cmp.Or(a.Grant, a.Subject) }

// Decision answers an Approval.
type Decision struct {
	Allowed bool
	Always  bool   // the very same command, or the Grant, needs no leave again until the agent is closed
	Reason  string // for a refusal; the model sees it
	ByRule  bool   // no person was asked, so Reason is not their words
}

// Always is an Approver that gives the same decision every time, except that
// it lets no command out of the sandbox, and allows nothing after an edited request.
type Always Decision

// Approve implements [Approver].
func (a Always) Approve(_ context.Context, request Approval) (Decision, error) {
	if request.Unsandboxed {
		return Decision{ByRule: true, Reason: "leaving the sandbox needs the user's approval, and they cannot be asked. Do without, or say what they should run"}, nil
	}
	if request.Edited && a.Allowed {
		return Decision{ByRule: true, Reason: "after an edited request this needs the user's approval, and they cannot be asked"}, nil
	}
	return Decision(a), nil
}

// Mode says what may happen without asking. The zero value acts as Default.
type Mode string

// The modes. In each, looking needs no leave and destructive commands are refused.
const (
	Default     Mode = "default"      // edits, commands and secrets ask
	AcceptEdits Mode = "accept-edits" // commands and secrets ask
	Plan        Mode = "plan"         // edits and commands are refused; secrets ask
	Bypass      Mode = "bypass"       // only leaving the sandbox asks, and what [Approval.Strangers] marks
)

// ParseMode returns the mode of that name.
func ParseMode(name string) (Mode, error) {
	if !slices.Contains([]Mode{Default, AcceptEdits, Plan, Bypass}, Mode(name)) {
		return "", fmt.Errorf("unknown permission mode %q: use default, accept-edits, plan or bypass", name)
	}
	return Mode(name), nil
}

// Decided says what became of an action that needed leave.
type Decided struct {
	ID          string       `json:"id,omitempty"` // of the call; empty for a test run
	Effect      tools.Effect `json:"effect"`
	Subject     string       `json:"subject"`
	Unsandboxed bool         `json:"unsandboxed,omitempty"`
	Allowed     bool         `json:"allowed"`
	Always      bool         `json:"always,omitempty"`
	By          Decider      `json:"by"`
	Mode        Mode         `json:"mode"`
	Reason      string       `json:"reason,omitempty"`
}

// Type implements [Event].
func (Decided) Type() string { return "approval" }

// Decider is who or what settled an [Approval].
type Decider string

// The deciders.
const (
	ByUser     Decider = "user"
	ByMode     Decider = "mode"
	ByAlways   Decider = "always"   // the user, on an earlier request
	ByEarlier  Decider = "earlier"  // the user, for an earlier test run of the task
	ByRule     Decider = "rule"     // no mode allows it, or nobody could be asked
	ByDeferral Decider = "deferred" // nobody yet
)
