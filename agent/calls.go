package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

var notBegun = tools.Output{Status: tools.Interrupted, Text: "Not run: the task was stopped."}

// callAll runs the last reply's open calls in order, and reports whether one of
// them ended the task. Each gets exactly one result, also once the task has to
// stop; only a deferred approval leaves calls open.
func (r *run) callAll(ctx context.Context) (final bool, stopped error) {
	history := r.journal.History()
	open, reply := history.OpenCalls(), history.Last(session.Reply).Reply
	early := map[string]tools.Output{} // of calls that started a subagent ahead of their turn
	for i, call := range open {
		tokens := r.budget.result(len(reply.Calls))
		output, made := early[call.ID]
		switch stopped = cmp.Or(stopped, ctx.Err()); {
		case made:
		case stopped == nil:
			if output, stopped = r.call(ctx, call, tokens); stopped == nil && r.awaited[call.ID] != nil && !r.asksFirst() {
				stopped = r.startTogether(ctx, open[i+1:], tokens, early)
			}
		default:
			output = notBegun
			r.config.Emit(ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
		if errors.Is(stopped, ErrDeferred) {
			return false, stopped
		}
		output = r.join(call, output, tokens)
		if reply.CutOff && i == len(open)-1 && output.Status == tools.Failed {
			output.Text += "\n" + prompt("cut-off", nil)
		}
		final, stopped = final || output.Final, cmp.Or(r.giveResult(call, output), stopped)
	}
	return final, stopped
}

func (r *run) giveResult(call llm.Call, output tools.Output) error {
	r.verdict = nil // it was for this call or none, and a later call may have the same id
	result := session.Entry{Kind: session.Result, CallID: call.ID, Tool: call.Name, Status: string(output.Status), Text: output.Text, Shown: shown(output), Sighted: sighted(output)}
	for _, image := range output.Images {
		result.Images = append(result.Images, llm.Image(image))
	}
	err := r.journal.Append(result)
	r.config.Emit(ToolResult{ID: call.ID, Name: call.Name, Status: output.Status, Text: output.Text})
	return err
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
	if invalid != nil {
		output = failure(invalid)
	} else {
		output, err = r.perform(ctx, call, action)
	}
	if times = r.repeats.settle(call, output.Status == tools.Denied); times > 1 {
		output.Text += "\n" + prompt("repeated", times)
	}
	return output, err
}

func (r *run) prepareCall(call llm.Call, tokens int) (tools.Action, error) {
	offered := slices.Concat(r.tools, r.task.Tools)
	at := slices.IndexFunc(offered, func(tool tools.Tool) bool { return tool.Name == call.Name })
	switch {
	case len(offered) == 0:
		return tools.Action{}, errors.New("there are no tools in this conversation. Answer in words")
	case at < 0:
		var names []string
		for _, tool := range r.journal.History().Header().Tools {
			names = append(names, tool.Name)
		}
		return tools.Action{}, fmt.Errorf("there is no tool %q. Use one of: %s", call.Name, strings.Join(names, ", "))
	case r.config.ReadOnly && !offered[at].ReadOnly:
		return tools.Action{}, fmt.Errorf("%s is not allowed: this conversation is read-only. Answer from what you can read", call.Name)
	}
	if readsStored(call) {
		return r.storedTool().Prepare(r.scope(tokens), call.Arguments)
	}
	if call.Name == taskTool && len(r.config.Subagents) > 0 {
		return r.prepareTask(call, tokens)
	}
	return offered[at].Prepare(r.scope(tokens), call.Arguments)
}

// perform runs an action, once it is approved and journalled if it does more than look.
func (r *run) perform(ctx context.Context, call llm.Call, action tools.Action) (tools.Output, error) {
	if action.Forbidden != "" {
		r.decided(call, Approval{Effect: action.Effect, Subject: action.Subject}, Decision{Reason: action.Forbidden}, ByRule)
		return refusal(action.Forbidden + ", which no mode allows. If it is needed, tell the user"), nil
	}
	if r.member != nil && action.Effect.Alters() && !r.member.mayAlter(call.Name) {
		const reason = "this subagent may only read. Say in your report what should be done"
		r.decided(call, Approval{Effect: action.Effect, Subject: action.Subject}, Decision{Reason: reason}, ByRule)
		return refusal(reason), nil
	}
	if action.Effect != tools.Looks || r.asksFirst() {
		decision, err := r.approve(ctx, call, Approval{Effect: action.Effect, Subject: action.Subject, Diff: action.Diff, Grant: action.Grant, Unsandboxed: action.Unsandboxed, CallID: call.ID})
		switch {
		case err != nil:
			return notBegun, err
		case !decision.Allowed && decision.ByRule:
			return refusal(decision.Reason), nil
		case !decision.Allowed:
			return tools.Output{Status: tools.Denied, Text: prompt("declined", decision.Reason)}, nil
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

const refusedPrefix = "Refused, and nothing was done: "

// Outcome is the text without the notes that lode adds for the model.
func (e ToolResult) Outcome() string {
	text := e.Text
	for strings.HasSuffix(text, "</lode>") {
		at := strings.LastIndex(text, "\n<lode>")
		if at < 0 {
			break
		}
		text = text[:at]
	}
	return text
}

// Refusal is the reason that a rule denied the call. It is empty if a person did, or nobody.
func (e ToolResult) Refusal() string {
	if reason, ok := strings.CutPrefix(e.Outcome(), refusedPrefix); ok && e.Status == tools.Denied {
		return strings.TrimSuffix(reason, ".")
	}
	return ""
}

func refusal(reason string) tools.Output {
	return tools.Output{Status: tools.Denied, Text: refusedPrefix + reason + "."}
}

func failure(err error) tools.Output {
	return tools.Output{Status: tools.Failed, Text: "Error: " + err.Error()}
}
