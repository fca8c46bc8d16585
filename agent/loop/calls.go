package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// callAll runs the last reply's open calls in order, and reports whether one of
// them ended the task. Each gets exactly one result, also once the task has to
// stop; only a deferred approval leaves calls open.
func (r *run) callAll(ctx context.Context) (final bool, stopped error) {
	history := r.journal.History()
	open, reply := history.OpenCalls(), history.Last(session.Reply).Reply
	early := map[string]tools.Output{} // of calls that were made ahead of their turn
	for i, call := range open {
		tokens := r.budget.result(len(reply.Calls))
		output, made := early[call.ID]
		switch stopped = cmp.Or(stopped, ctx.Err()); {
		case made:
		case stopped == nil:
			output, stopped = r.call(ctx, call, tokens)
			if stopped == nil && output.Await != nil && !r.asksFirst() {
				stopped = r.startTogether(ctx, open[i+1:], tokens, early)
			}
		default:
			output = notBegun
			r.config.Emit(ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
		if errors.Is(stopped, ErrDeferred) {
			return false, stopped
		}
		if output.Await != nil {
			note := output.Text // on a repeat
			output = output.Await()
			output.Text += note
		}
		if reply.CutOff && i == len(open)-1 && output.Status == tools.Failed {
			output.Text += "\n" + prompt("cut-off", nil)
		}
		final, stopped = final || output.Final, cmp.Or(r.giveResult(call, output), stopped)
	}
	return final, stopped
}

// startTogether makes the calls among next that start work of their own, up to
// the first that is more than a look, so that it goes on beside what is awaited.
func (r *run) startTogether(ctx context.Context, next []llm.Call, tokens int, made map[string]tools.Output) (stopped error) {
	for _, call := range next {
		tool := r.tool(call.Name)
		if _, done := made[call.ID]; done || tool.Concurrent && tool.Starts == nil {
			continue
		}
		if tool.Starts == nil || !tool.Starts(call.Arguments) {
			break
		}
		if made[call.ID], stopped = r.call(ctx, call, tokens); stopped != nil {
			break
		}
	}
	return stopped
}

// call returns an error, beside the result, only if the task must stop.
func (r *run) call(ctx context.Context, call llm.Call, tokens int) (output tools.Output, err error) {
	action, release, invalid := r.prepareInTurn(ctx, call, tokens)
	defer func() {
		if err != nil && r.member == nil { // before any subagent has another turn
			r.team.cancel(errParentEnded)
		}
		release()
	}()
	r.config.Emit(ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments, Subject: action.Subject, Effect: action.Effect, Diff: action.Diff, Old: action.Old, New: action.New})
	if ctx.Err() != nil {
		return notBegun, ctx.Err()
	}

	times := r.repeats.count(call)
	if times >= maxRepeats {
		err := stopf(Repeating, "the model made the same %s call %d times", call.Name, times)
		return failure(err), err
	}
	switch {
	case errors.Is(invalid, errReadOnly):
		output = refusal(invalid.Error())
	case invalid != nil:
		output = failure(invalid)
	default:
		output, err = r.perform(ctx, call, action)
	}
	if output.Progress {
		r.repeats.forget(call)
	}
	if times = r.repeats.settle(call, output.Status == tools.Denied); times > 1 {
		output.Text += "\n" + prompt("repeated", times)
	}
	return output, err
}

// prepareInTurn is prepareCall, with the team's turn if the call needs it. The
// caller releases that once it is done with the action.
func (r *run) prepareInTurn(ctx context.Context, call llm.Call, tokens int) (action tools.Action, release func(), err error) {
	if tool := r.tool(call.Name); tool.Concurrent || tool.Name == "" {
		if action, err = r.prepareCall(call, tokens); err != nil || action.Effect == tools.Looks {
			return action, func() {}, err
		}
	}
	if release, err = r.team.turn.take(ctx); err == nil {
		action, err = r.prepareCall(call, tokens)
	}
	return action, release, err
}

var errReadOnly = errors.New("this conversation is read-only. Answer from what you can read")

func (r *run) prepareCall(call llm.Call, tokens int) (tools.Action, error) {
	tool := r.tool(call.Name)
	switch {
	case len(r.tools)+len(r.task.Tools) == 0:
		return tools.Action{}, errors.New("there are no tools in this conversation. Answer in words")
	case tool.Name == "":
		var names []string
		for _, tool := range r.journal.History().Header().Tools {
			names = append(names, tool.Name)
		}
		return tools.Action{}, fmt.Errorf("there is no tool %q. Use one of: %s", call.Name, strings.Join(names, ", "))
	case r.config.ReadOnly && !tool.ReadOnly:
		return tools.Action{}, errReadOnly
	}
	scope := r.scope(tokens)
	scope.CallID = call.ID
	return tool.Prepare(scope, call.Arguments)
}

// perform runs an action, once it is approved and journalled if it does more than look.
func (r *run) perform(ctx context.Context, call llm.Call, action tools.Action) (tools.Output, error) {
	if reason, advice := r.forbids(call, action); reason != "" {
		r.decided(call, Approval{Effect: action.Effect, Subject: action.Subject}, Decision{Reason: reason}, ByRule)
		return refusal(reason + advice), nil
	}
	if action.Effect != tools.Looks || r.asksFirst() {
		decision, err := r.approve(ctx, call, Approval{Effect: action.Effect, Subject: action.Subject, Diff: action.Diff, Grant: action.Grant, Unsandboxed: action.Unsandboxed, CallID: call.ID})
		switch {
		case err != nil:
			return notBegun, err
		case !decision.Allowed && decision.ByRule:
			return refusal(decision.Reason), nil
		case !decision.Allowed:
			return tools.Output{Status: tools.Denied, Text: prompt("declined", decision.Reason), Refusal: tools.Refusal{ByUser: true, Reason: decision.Reason}}, nil
		}
	}
	if action.Effect != tools.Looks {
		if err := r.journal.Append(session.Entry{Kind: session.Action, CallID: call.ID, Tool: call.Name, Text: cmp.Or(action.Diff, action.Subject)}); err != nil {
			return failure(err), err
		}
	}
	if action.Effect.Alters() {
		r.tests.stale = true
		r.repeats.tookEffect(call)
	}
	output, err := r.carryOut(ctx, call, action)
	switch {
	case err != nil && ctx.Err() != nil:
		return tools.Output{Status: tools.Interrupted, Text: "Interrupted before it finished."}, ctx.Err()
	case err != nil:
		return failure(err), nil
	}
	return output, nil
}
