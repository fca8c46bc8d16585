package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/suite"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/permission"
)

// The statuses of a task whose work is left undone.
const (
	CheckNotRun Status = "check_not_run" // the task's check was declined or refused
	GaveUp      Status = "gave_up"       // the model said that it cannot do the task
	Refused     Status = "refused"       // the model stopped at an edit or command that was denied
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
	case r.task.ReadOnly:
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
	result := ToolResult{Status: tools.Status(e.Status), Text: e.Text}
	return e.Kind == session.Result && (e.Tool == "edit" || e.Tool == "write") && result.Refusal() != ""
}

// runCheck runs the task's check. What it did before the task is no excuse.
func (r *run) runCheck(ctx context.Context) (result TestResult, err error) {
	command, root := r.task.Check, r.rootNames()[len(r.rootNames())-1]
	r.config.Emit(Testing{Command: command, Iteration: r.tests.runs, Check: true})
	defer func() {
		if err != nil {
			result = notRun("the task stopped")
		}
		result.Command, result.Check = command, true
		r.config.Emit(result)
	}()
	if why := permission.Destructive(root, command); why != "" {
		return notRun(why + ", which no mode allows"), nil
	}
	if !permission.ReadOnly(root, command) || r.asksFirst() {
		if refusal, err := r.allowTests(ctx, command); err != nil || refusal != "" {
			return notRun(refusal), err
		}
	}
	ran, err := r.runCommand(ctx, command)
	result = TestResult{Status: TestFailed, ExitCode: ran.ExitCode, Failures: suite.Failures(ran.Output, r.budget.failure())}
	switch {
	case err != nil:
		return result, err
	case ran.TimedOut:
		result.Status = TestTimedOut
	case ran.ExitCode == 0 && matchedNoTest(ran.Output):
		result.Reason = "it ran no test"
	case ran.ExitCode == 0 && !ran.Flooded:
		result = TestResult{Status: TestPassed}
	}
	return result, ctx.Err()
}

// allowTests asks leave to run a check or the tests, once in a task. It returns why there is none.
func (r *run) allowTests(ctx context.Context, command string) (refusal string, err error) {
	ranBefore := func(e session.Entry) bool { return e.Kind == session.Action && e.Tool == "" && e.Text == command }
	if slices.ContainsFunc(r.journal.History().From(session.Task), ranBefore) && r.Mode() != Plan && !r.asksFirst() {
		return "", nil
	}
	switch decision, err := r.approve(ctx, llm.Call{}, Approval{Effect: tools.Executes, Subject: command, Check: command == r.task.Check}); {
	case err != nil || decision.Allowed:
		return "", err
	case decision.ByRule:
		return needsApproval, nil
	}
	return "you declined", nil
}

const needsApproval = "it needs approval, and nobody could be asked: pass --yes"

// matchedNoTest reports whether a runner that succeeds when its filter matches
// nothing, as those of Go and Rust do, has done just that.
func matchedNoTest(output string) (empty bool) {
	warned := false // go test without a package says it ahead of its "ok"
	for line := range strings.Lines(output) {
		passed := strings.HasPrefix(line, "ok ") || strings.HasPrefix(line, "test result: ok.")
		switch {
		case strings.HasPrefix(line, "testing: warning: no tests to run"):
			warned = true
		case passed && warned, strings.Contains(line, "[no tests to run]"), strings.Contains(line, "[no test files]"), strings.HasPrefix(line, "test result: ok. 0 passed"):
			empty, warned = true, false
		case passed:
			return false
		}
	}
	return empty
}
