package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// gate answers what the mode or an earlier "always" settles. Neither is taken
// from the journal, so that a file can grant nothing: a resumed session asks again.
type gate struct {
	mu     sync.Mutex
	mode   Mode
	always map[string]bool
	floor  semaphore // held while the approver is asked
}

// Mode is the permission mode.
func (a *Agent) Mode() Mode {
	a.gate.mu.Lock()
	defer a.gate.mu.Unlock()
	return cmp.Or(a.gate.mode, Default)
}

// SetMode holds from the next action on, also in a task that is running.
func (a *Agent) SetMode(mode Mode) {
	a.gate.mu.Lock()
	defer a.gate.mu.Unlock()
	a.gate.mode = mode
}

// forbids says why no approval can let action run, if none can, and what the model should do instead.
func (r *run) forbids(call llm.Call, action tools.Action) (reason, advice string) {
	switch {
	case action.Forbidden != "":
		return action.Forbidden, ", which no mode allows. If it is needed, tell the user"
	case r.member != nil && action.Effect.Alters() && !slices.Contains(r.member.altering, call.Name):
		return "this subagent may only read", ". Say in your report what should be done"
	}
	return "", ""
}

// approve decides on request, and reports how. call is empty for a test run.
func (r *run) approve(ctx context.Context, call llm.Call, request Approval) (Decision, error) {
	request.Edited = r.asksFirst()
	decision, by, err := r.decide(ctx, call, request)
	if _, fixed := r.config.Approver.(Always); by == ByUser && (fixed || decision.ByRule) {
		by = ByRule
	}
	if err == nil || errors.Is(err, ErrDeferred) {
		r.decided(call, request, decision, by)
	}
	return decision, err
}

func (r *run) decided(call llm.Call, request Approval, decision Decision, by Decider) {
	r.config.Emit(Decided{
		ID: call.ID, Effect: request.Effect, Subject: request.Subject, Unsandboxed: request.Unsandboxed,
		Allowed: decision.Allowed, Always: decision.Allowed && decision.Always && request.Repeatable(),
		By: by, Mode: r.Mode(), Reason: decision.Reason,
	})
}

// decide leaves to the user what the gate does not settle. call is empty for a test run.
func (r *run) decide(ctx context.Context, call llm.Call, request Approval) (Decision, Decider, error) {
	shown := session.Entry{Kind: session.Deferred, CallID: call.ID, Tool: call.Name, Text: cmp.Or(request.Diff, request.Subject)}
	request.Strangers = (request.Effect == tools.Reaches || request.Effect == tools.Invokes) && r.heardStrangers()
	decision, by := r.gate.settle(request, r.task.ReadOnly)
	settled := by != ""
	switch {
	case settled && !decision.Allowed:
		return decision, by, nil
	case call.ID == "" && slices.Contains(r.granted, request.Subject):
		return Decision{Allowed: true}, ByEarlier, nil
	}
	given := r.verdict
	if r.verdict = nil; given != nil && given.shown.CallID != shown.CallID {
		given = nil
	}
	switch {
	case given != nil && (given.shown.Text == shown.Text || !given.Allowed):
		r.gate.note(request, given.Decision)
		return given.Decision, ByUser, nil
	case settled:
		return decision, by, nil
	case given != nil:
		r.notify("what was approved is no longer what would happen, so it needs approval again")
	}
	decision, err := r.ask(ctx, request)
	if errors.Is(err, ErrDeferred) {
		return decision, ByDeferral, cmp.Or[error](r.journal.Append(shown), deferral{request})
	}
	if err == nil {
		r.gate.note(request, decision)
	}
	return decision, ByUser, err
}

// heardStrangers reports whether a task of the conversation, or of a subagent's parent, has held strangers' text.
func (r *run) heardStrangers() bool {
	return slices.ContainsFunc(r.team.parent.journal.History(), func(e session.Entry) bool { return e.Terms != nil && e.Terms.Strangers })
}

// deferral is ErrDeferred with what awaits approval.
type deferral struct{ Approval }

func (deferral) Error() string { return ErrDeferred.Error() }
func (deferral) Unwrap() error { return ErrDeferred }

// settle names no decider for what it leaves open.
func (g *gate) settle(request Approval, readOnly bool) (Decision, Decider) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch readOnly = readOnly || g.mode == Plan; {
	case readOnly && request.Effect == tools.Executes:
		return Decision{ByRule: true, Reason: "this is plan mode, and the command may write, or read a secret or outside the project. " +
			"To search, use the grep tool, which skips secrets. Otherwise answer with your plan"}, ByMode
	case readOnly && request.Effect.Alters():
		return Decision{ByRule: true, Reason: "this is plan mode, which allows only reading. Answer with your plan"}, ByMode
	case request.Edited:
	case g.mode == Bypass && !request.Unsandboxed && !request.Strangers,
		g.mode == AcceptEdits && request.Effect == tools.Changes:
		return Decision{Allowed: true}, ByMode
	case request.Repeatable() && g.always[string(request.Effect)+" "+cmp.Or(request.Grant, request.Subject)]:
		return Decision{Allowed: true}, ByAlways
	}
	return Decision{}, ""
}

// note keeps an "always".
func (g *gate) note(request Approval, decision Decision) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if decision.Allowed && decision.Always && request.Repeatable() {
		g.always[string(request.Effect)+" "+cmp.Or(request.Grant, request.Subject)] = true
	}
}

// ask puts one request at a time to the approver. Calls that only look take no turn that would see to that.
func (r *run) ask(ctx context.Context, request Approval) (Decision, error) {
	release, err := r.gate.floor.take(ctx)
	if err != nil {
		return Decision{}, err
	}
	defer release()
	return r.config.Approver.Approve(ctx, request)
}

// asksFirst reports whether the conversation, or a subagent's parent, follows an
// edited request. The model may then have been told anything, so nothing runs without leave.
func (r *run) asksFirst() bool {
	return r.team.parent.journal.History().SinceEdit() != nil
}
