package console

import (
	"context"
	"fmt"
	"io"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/tools"
)

// Unattended refuses what would ask when there is no terminal to ask on, and keeps count.
type Unattended struct{ inside, outside, requests, strangers, edited, doubtful int }

// Approve implements [approve.Approver].
func (u *Unattended) Approve(ctx context.Context, request approve.Request) (approve.Decision, error) {
	switch {
	case request.Edited:
		u.edited++
	case request.Unsandboxed:
		u.outside++
	case request.MayBreak != "":
		u.doubtful++
	case request.Strangers:
		u.strangers++
	case request.Effect.Alters():
		u.inside++
	case request.Effect == tools.Reaches:
		u.requests++
	}
	return approve.Always{ByRule: true, Reason: "this needs approval, and there is no terminal to ask on. Do without it"}.Approve(ctx, request)
}

// Report says what was refused, if anything, and how to allow it.
func (u *Unattended) Report(w io.Writer) {
	if u.inside > 0 {
		fmt.Fprintf(w, "lode: edits or commands were refused (%d), as there is no terminal to ask on: run in a terminal, or pass --yes\n", u.inside)
	}
	if u.requests > 0 {
		fmt.Fprintf(w, "lode: requests to other hosts were refused (%d), as there is no terminal to ask on: run in a terminal, or pass --yes\n", u.requests)
	}
	if u.strangers > 0 {
		fmt.Fprintf(w, "lode: calls to the web or to MCP servers were refused (%d): after strangers' text they ask even with --yes, so run in a terminal\n", u.strangers)
	}
	if u.edited > 0 {
		fmt.Fprintf(w, "lode: calls were refused (%d): after an edited request they ask even with --yes, so run in a terminal\n", u.edited)
	}
	if u.doubtful > 0 {
		fmt.Fprintf(w, "lode: commands were refused (%d): one that may break a deny rule asks even with --yes, so run in a terminal\n", u.doubtful)
	}
	if u.outside > 0 {
		fmt.Fprintf(w, "lode: commands outside the sandbox were refused (%d), as there is no terminal to ask on: run in a terminal, or pass --sandbox none\n", u.outside)
	}
}

// Deferring leaves every approval to a later run.
type Deferring struct{}

// Approve implements [approve.Approver].
func (Deferring) Approve(context.Context, approve.Request) (approve.Decision, error) {
	return approve.Decision{}, approve.ErrDeferred
}

// Describe names what needs approval, as the subject of a sentence.
func Describe(request approve.Request) string {
	running := "running `" + request.Subject + "`"
	if request.Background {
		running += " in the background"
	}
	switch {
	case request.Unsandboxed:
		return running + " OUTSIDE the sandbox"
	case request.Effect == tools.Executes || request.Command:
		return running
	case request.Effect == tools.Looks:
		return "the call " + request.Call()
	case request.Effect == tools.Reaches || request.Effect == tools.Invokes:
		return "the call " + request.Subject
	case request.Effect == tools.Changes:
		return "a change to " + request.Subject
	}
	return "reading " + request.Subject + ", which may hold secrets,"
}
