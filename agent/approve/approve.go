// Package approve decides which of the model's actions may run: by the permission mode, by the user's rules and earlier
// answers, or by asking. It reads no journal, so that a file can grant nothing: a resumed session asks again.
//
// Its names may change in any release.
package approve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/tools"
)

// Approver decides whether an action may run, usually by asking the user.
type Approver interface {
	Approve(ctx context.Context, request Request) (Decision, error)
}

// Func makes an [Approver] of a function.
type Func func(ctx context.Context, request Request) (Decision, error)

// Approve implements [Approver].
func (f Func) Approve(ctx context.Context, request Request) (Decision, error) { return f(ctx, request) }

// ErrDeferred is what an [Approver] returns to end the task with the question open. A later run brings the answer.
var ErrDeferred = errors.New("the approval is deferred")

// Request is an action that needs approval. The event for its call or test run has just been published.
type Request struct {
	Effect  tools.Effect `json:"effect"`
	Subject string       `json:"subject"`
	Diff    string       `json:"diff,omitempty"`
	Grant   string       `json:"grant,omitempty"` // what "always" allows, if not this very command
	// Unsandboxed marks a command that is to run outside the sandbox. Only a person may allow that, and only once.
	Unsandboxed bool `json:"unsandboxed,omitempty"`
	// Strangers marks a call to another host or program, in a conversation that holds text which anyone may have
	// written. No mode allows it.
	Strangers bool `json:"strangers,omitempty"`
	Check     bool `json:"check,omitempty"` // the command is the task's own check, and not the project's tests
	// Edited marks a call that follows an edited request. Only a person may allow it, and only once, even if it only looks.
	Edited   bool   `json:"edited,omitempty"`
	CallID   string `json:"call_id,omitempty"`  // empty for a test run
	Subagent string `json:"subagent,omitempty"` // the id of the one that asks, if one does

	Tool       string `json:"-"`                    // empty for a test run
	Command    bool   `json:"-"`                    // Subject is a command line, even if it only looks
	Background bool   `json:"background,omitempty"` // the command is to keep running, as a job
	// Rules are the allow rules that would spare this question from now on. [Decision.Keep] accepts them.
	Rules []string `json:"rules,omitempty"`
	// MayBreak is a deny rule that the command may or may not break. Only a person may allow it.
	MayBreak string `json:"may_break,omitempty"`
}

// Repeatable reports whether the request can be allowed for good.
func (r Request) Repeatable() bool {
	return (r.Effect == tools.Executes || r.Grant != "") && !r.Unsandboxed && !r.Edited
}

// Call names the tool and what it is to work on.
func (r Request) Call() string { return strings.TrimSpace(r.Tool + " " + r.Subject) }

// Shown is the text that the user judges the request by. An answer holds only as long as that stays the same.
func (r Request) Shown() string { return cmp.Or(r.Diff, r.Subject) }

// Decision answers a [Request].
type Decision struct {
	Allowed bool
	Always  bool   // the very same command, or the Grant, needs no approval again in this conversation
	Reason  string // for a refusal; the model sees it
	ByRule  bool   // no person was asked, so Reason is not their words
	Keep    Span   // for how long the request's Rules are to hold, if at all
	Rule    string // the rules that decided, or that were kept
}

// Always is an [Approver] that gives the same decision every time, except that it lets no command out of the
// sandbox, and allows nothing after an edited request, or that a deny rule may forbid.
type Always Decision

// Approve implements [Approver].
func (a Always) Approve(_ context.Context, request Request) (Decision, error) {
	decision := Decision(a)
	switch {
	case request.Unsandboxed:
		decision = refuse("leaving the sandbox needs the user's approval, and they cannot be asked. Do without, or say what they should run")
	case request.Edited && a.Allowed:
		decision = refuse("after an edited request this needs the user's approval, and they cannot be asked")
	case request.MayBreak != "":
		decision = refuse(Doubt(request.MayBreak))
	}
	return decision, nil
}

func refuse(reason string) Decision { return Decision{ByRule: true, Reason: reason} }

// Decider is who or what settled a [Request].
type Decider string

// The deciders.
const (
	ByUser     Decider = "user"
	ByMode     Decider = "mode"
	ByAlways   Decider = "always"   // the user, on an earlier request
	ByEarlier  Decider = "earlier"  // the user, for an earlier test run of the task
	ByRule     Decider = "rule"     // no mode allows it, or nobody could be asked
	ByAllow    Decider = "allow"    // the user's allow rules
	ByDeny     Decider = "deny"     // one of the user's deny rules
	ByDeferral Decider = "deferred" // nobody yet
)

// Mode says what may happen without asking. The zero value acts as Default.
type Mode string

// The modes. In each, looking needs no approval and destructive commands are refused.
const (
	Default     Mode = "default"      // edits, commands and secrets ask
	AcceptEdits Mode = "accept-edits" // commands and secrets ask
	Plan        Mode = "plan"         // edits and commands are refused; secrets ask
	Bypass      Mode = "bypass"       // only leaving the sandbox asks, and what [Request.Strangers] marks
)

// ParseMode returns the mode of that name.
func ParseMode(name string) (Mode, error) {
	if !slices.Contains([]Mode{Default, AcceptEdits, Plan, Bypass}, Mode(name)) {
		return "", fmt.Errorf("unknown permission mode %q: use default, accept-edits, plan or bypass", name)
	}
	return Mode(name), nil
}
