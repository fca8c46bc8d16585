package loop

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// Executor takes an action through its steps: approve, journal, checkpoint, run.
type Executor struct {
	Recorder *event.Recorder
	Policy   *approve.Policy
	// Mark, if not nil, adds to a request what the conversation's past means for it.
	Mark func(*approve.Request)
	// Forbid, if not nil, says why no approval can let an action run, if none can, and what to do instead.
	Forbid func(llm.Call, tools.Action) (reason, advice string)
	// Run carries out an action that is allowed and journalled, behind a checkpoint if it needs one.
	Run func(context.Context, llm.Call, tools.Action) (tools.Output, error)

	// Turn is held for a call that does more than look, from its preparation to its end. A task shares it with its
	// subagents, so there is one user at a time of the shell, of other programs and of the record of changes.
	Turn *semaphore.Weighted
	// Stopping, if not nil, is called when a call ends the task, before anyone else gets the Turn.
	Stopping func()
}

// prepare takes the Turn, unless the tool is concurrent and the action only looks.
// The caller calls release once it is done with the action, with the error that ends the task if there is one.
func (x *Executor) prepare(ctx context.Context, concurrent bool, prepare func() (tools.Action, error)) (action tools.Action, release func(error), err error) {
	held := false
	release = func(stopped error) {
		if stopped != nil && x.Stopping != nil {
			x.Stopping()
		}
		if held {
			x.Turn.Release(1)
		}
	}
	if concurrent {
		action, err = prepare()
		if err != nil || action.Effect == tools.Looks {
			return action, release, err
		}
	}
	if err := x.Turn.Acquire(ctx, 1); err != nil {
		return action, release, err
	}
	held = true
	action, err = prepare() // anew, as another's change may have come first
	return action, release, err
}

// run reports whether the action was begun. It returns an error, beside the result, only if the task must stop.
func (x *Executor) run(ctx context.Context, call llm.Call, action tools.Action) (output tools.Output, begun bool, stopped error) {
	request := approve.Request{
		Effect: action.Effect, Subject: action.Subject, Diff: action.Diff, Grant: action.Grant, Unsandboxed: action.Unsandboxed, CallID: call.ID,
		Tool: call.Name, Command: action.Command, Background: action.Background,
	}
	if reason, advice := x.forbidden(call, action); reason != "" {
		request.Unsandboxed = false // nobody is asked about that
		x.report(request, approve.Decision{Reason: reason}, approve.ByRule)
		return refusal(reason + advice), false, nil
	}
	decision, err := x.approve(ctx, request, action.Effect == tools.Looks)
	switch {
	case err != nil:
		return notBegun, false, err
	case !decision.Allowed && decision.ByRule:
		return refusal(decision.Reason), false, nil
	case !decision.Allowed:
		declined := tools.Refusal{ByUser: true, Reason: decision.Reason}
		return tools.Output{Status: tools.Denied, Text: fill("declined", decision.Reason), Refusal: declined}, false, nil
	}

	if action.Effect != tools.Looks {
		if err := x.Recorder.Record(session.Entry{Kind: session.Action, CallID: call.ID, Tool: call.Name, Text: request.Shown()}); err != nil {
			return failure(err), false, err
		}
	}
	output, err = x.Run(ctx, call, action)
	switch {
	case err != nil && ctx.Err() != nil:
		return tools.Output{Status: tools.Interrupted, Text: "Interrupted before it finished."}, true, ctx.Err()
	case err != nil:
		return failure(err), true, nil
	}
	return output, true, nil
}

func (x *Executor) forbidden(call llm.Call, action tools.Action) (reason, advice string) {
	switch {
	case action.Forbidden != "":
		return action.Forbidden, ", which no mode allows. If it is needed, tell the user"
	case x.Forbid != nil:
		return x.Forbid(call, action)
	}
	return "", ""
}

// ApproveTests decides whether a test command may run. A routine one needs no approval, unless it is edited or denied.
func (x *Executor) ApproveTests(ctx context.Context, request approve.Request, routine bool) (approve.Decision, error) {
	return x.approve(ctx, request, routine)
}

func (x *Executor) approve(ctx context.Context, request approve.Request, routine bool) (approve.Decision, error) {
	if x.Mark != nil {
		x.Mark(&request)
	}
	if routine && !request.Edited && !x.Policy.Gate.Restricts(request) {
		return approve.Decision{Allowed: true}, nil
	}
	decision, by, err := x.Policy.Decide(ctx, request)
	if by == approve.ByDeferral {
		deferred := session.Entry{Kind: session.Deferred, CallID: request.CallID, Tool: request.Tool, Text: request.Shown()}
		if err := x.Recorder.Record(deferred); err != nil {
			return decision, err
		}
	}
	if by != "" {
		x.report(request, decision, by)
	}
	return decision, err
}

func (x *Executor) report(request approve.Request, decision approve.Decision, by approve.Decider) {
	x.Recorder.Publish(event.Decided{
		ID: request.CallID, Effect: request.Effect, Subject: request.Subject, Unsandboxed: request.Unsandboxed,
		Allowed: decision.Allowed, Always: decision.Allowed && decision.Always && request.Repeatable(),
		By: by, Mode: x.Policy.Gate.Mode(), Reason: decision.Reason, Rule: decision.Rule, Kept: decision.Keep,
	})
}

// answer journals a call's result.
func (x *Executor) answer(call llm.Call, output tools.Output) error {
	x.Policy.Answer = nil // it was for this call or none, and a later call may have the same id
	entry := session.Entry{
		Kind: session.Result, CallID: call.ID, Tool: call.Name, Status: string(output.Status), Text: output.Text,
		Refusal: output.Refusal, Cut: output.Cut, Concludes: output.Concludes, Warning: output.Warning,
	}
	return x.Recorder.Record(entry.Showing(output))
}

var notBegun = tools.Output{Status: tools.Interrupted, Text: "Not run: the task was stopped."}

func refusal(reason string) tools.Output {
	return tools.Output{Status: tools.Denied, Text: "Refused, and nothing was done: " + reason + ".", Refusal: tools.Refusal{Reason: reason}}
}

func failure(err error) tools.Output {
	return tools.Output{Status: tools.Failed, Text: "Error: " + err.Error()}
}
