package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// Witness is told each event before Emit is, and each [Exchange], with the id of
// the session that it belongs to. It may be called from several goroutines.
type Witness func(session string, event Event)

// Exchange is a request to a model that has ended, whether of the conversation
// or beside it. As one may end at any time, only a [Witness] gets it.
type Exchange struct {
	Step  session.Step
	Model string
	Reply llm.Reply
	Took  time.Duration
	Err   error
}

// Type implements [Event].
func (Exchange) Type() string { return "exchange" }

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

func (a *Agent) witness(event Event) {
	if a.config.Witness != nil {
		a.config.Witness(a.journal.ID(), event)
	}
}

// exchange is chat, before a witness.
func (a *Agent) exchange(ctx context.Context, model Model, step session.Step, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	began := time.Now()
	reply, err := a.chat(ctx, model, request, stream)
	told := reply
	estimateUsage(&told, session.RequestTokens(request), err != nil)
	a.witness(Exchange{Step: step, Model: cmp.Or(reply.Model, model.Model), Reply: told, Took: time.Since(began), Err: err})
	return reply, err
}
