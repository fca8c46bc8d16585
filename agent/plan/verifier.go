package plan

import (
	"context"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/tools"
)

const giveUp = "give_up"

// giveUpTool is the one by which the model ends a milestone's task with [event.GaveUp].
func giveUpTool() tools.Tool {
	type args struct {
		Reason string `json:"reason"`
	}
	return tools.Define(giveUp, "Stop and tell the user why this cannot be done.", true, func(_ tools.Scope, a args) (tools.Action, error) {
		return tools.Action{Effect: tools.Looks, Subject: a.Reason, Run: func(context.Context) (tools.Output, error) {
			return tools.Output{Status: tools.OK, Text: a.Reason, Final: true}, nil
		}}, nil
	})
}

// verifier judges a milestone: by its check and the project's tests, held to how they were before the plan.
func (j *job) verifier(tests *verify.Tests) loop.Verifier {
	tests.Milestone, tests.Series = true, &j.Series
	return func(ctx context.Context) (failed bool, err error) {
		if err := leftUndone(j.history().From(session.Task)); err != nil {
			return false, err
		}
		return tests.Verify(ctx)
	}
}

// leftUndone stops a task that the model has not done, where a check that passes anyway, or the lack of one, would hide that.
func leftUndone(task session.History) error {
	for _, e := range task.From(session.Reply) {
		if e.Kind == session.Result && e.Tool == giveUp && e.Status == string(tools.OK) {
			return event.GaveUp.Errorf("the model gave up: %s", defuse.BeforeNotes(e.Text))
		}
	}
	acted, denied := false, false
	for _, e := range task {
		switch writes := e.Tool == "edit" || e.Tool == "write" || e.Tool == "bash"; {
		case writes && e.Kind == session.Action:
			acted, denied = true, false
		case writes && e.Status == string(tools.Denied):
			denied = true
		}
	}
	if denied && (!acted || task[0].TaskTerms().Check == "") {
		return event.Refused.Errorf("the model stopped after an edit or command was denied")
	}
	return nil
}
