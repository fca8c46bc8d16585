package console

import (
	"context"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/tools"
)

// Deferring leaves every approval to a later run.
type Deferring struct{}

// Approve implements [approve.Approver].
func (Deferring) Approve(context.Context, approve.Request) (approve.Decision, error) {
	return approve.Decision{}, approve.ErrDeferred
}

// Describe names what needs approval, as the subject of a sentence.
func Describe(request approve.Request) string {
	switch {
	case request.Unsandboxed:
		return "running `" + request.Subject + "` OUTSIDE the sandbox"
	case request.Effect == tools.Executes:
		return "running `" + request.Subject + "`"
	case request.Effect == tools.Reaches || request.Effect == tools.Invokes:
		return "the call " + request.Subject
	case request.Effect == tools.Changes:
		return "a change to " + request.Subject
	}
	return "reading " + request.Subject + ", which may hold secrets,"
}
