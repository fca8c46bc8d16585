package loop

import (
	"context"
	"slices"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

const giveUp = "give_up"

// GiveUp is a tool for [Task.Tools], by which the model ends the task with [GaveUp].
func GiveUp() tools.Tool {
	type args struct {
		Reason string `json:"reason"`
	}
	return tools.Define(giveUp, "Stop and tell the user why this cannot be done.", true, func(_ tools.Scope, a args) (tools.Action, error) {
		return tools.Action{Effect: tools.Looks, Subject: a.Reason, Run: func(context.Context) (tools.Output, error) {
			return tools.Output{Status: tools.OK, Text: a.Reason, Final: true}, nil
		}}, nil
	})
}

// shortfall stops a task that the model has left undone, where a check that
// passes anyway, or the lack of one, would hide that.
func (r *run) shortfall() error {
	task := r.journal.History().From(session.Task)
	for _, e := range task.From(session.Reply) {
		if e.Kind == session.Result && e.Tool == giveUp && e.Status == string(tools.OK) {
			return stopf(GaveUp, "the model gave up: %s", ToolResult{Text: e.Text}.Outcome())
		}
	}
	switch {
	case r.task.ReadOnly || r.config.ReadOnly:
		return nil
	case r.task.Part == "" && r.Mode() != Plan && slices.ContainsFunc(task, refusedEdit) && len(r.changes()) == 0:
		return stopf(Refused, "nothing was changed, as every edit was refused")
	case r.task.Part == "":
		return nil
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
	if denied && (!acted || r.task.Check == "") {
		return stopf(Refused, "the model stopped after an edit or command was denied")
	}
	return nil
}

// refusedEdit reports whether e is the result of an edit that a rule denied, and no person.
func refusedEdit(e session.Entry) bool {
	return e.Kind == session.Result && (e.Tool == "edit" || e.Tool == "write") && e.Refused().ByRule()
}
