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

// The tools by which the model ends a milestone's task without doing it.
const (
	giveUp   = "give_up"
	noChange = "no_change"
)

func endingTools() []tools.Tool {
	type args struct {
		Reason string `json:"reason"`
	}
	end := func(_ tools.Scope, a args) (tools.Action, error) {
		return tools.Action{Effect: tools.Looks, Subject: a.Reason, Run: func(context.Context) (tools.Output, error) {
			return tools.Output{Status: tools.OK, Text: a.Reason, Final: true}, nil
		}}, nil
	}
	return []tools.Tool{
		tools.Define(giveUp, "Stop and tell the user why this cannot be done.", true, end),
		tools.Define(noChange, "Finish: the criteria are met with no file changed.", true, end),
	}
}

// endedBy finds the result of the last reply's call to one of those tools. Its ID is 0 if there is none.
func endedBy(task session.History, tool string) session.Entry {
	for _, e := range task.From(session.Reply) {
		if e.Kind == session.Result && e.Tool == tool && e.Status == string(tools.OK) {
			return e
		}
	}
	return session.Entry{}
}

// verifier judges a milestone: by its check and the project's tests, held to how they were before the plan.
// A model may give up in words alone, which a check that passes anyway would hide. So a milestone that has
// changed no file counts only if the model says that it needed none.
func (j *job) verifier(tests *verify.Tests) loop.Verifier {
	tests.Milestone, tests.Series = true, &j.Series
	return func(ctx context.Context) (failed bool, err error) {
		task, at := j.history().From(session.Task), j.Current()
		if e := endedBy(task, giveUp); e.ID != 0 {
			return false, event.GaveUp.Errorf("the model gave up: %s", defuse.BeforeNotes(e.Text))
		}
		failed, err = tests.Verify(ctx)
		status, _ := event.StatusOf(ctx, err)
		if !failed && accepted(status) && !at.Changed && len(tests.Changes.Changes()) == 0 && endedBy(task, noChange).ID == 0 {
			return false, Unchanged.Errorf("milestone %d changed no file, and the model did not say that it needed none", at.Number)
		}
		return failed, err
	}
}

// accepted reports whether a milestone's task that ends so lets the plan go on.
func accepted(status event.Status) bool {
	return status == event.Completed || status == event.AlreadyFailing
}
