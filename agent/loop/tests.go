package loop

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify/suite"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/shell"
	"github.com/lode/lode/tools/undo"
)

// Tests says how changes are checked.
type Tests struct {
	Skip          bool
	Command       string // detected if empty
	Timeout       time.Duration
	MaxIterations int // test runs for one task
}

type testState struct {
	runs     int
	last     TestResult
	stale    bool   // an edit or command has run since last
	approved string // the detected command that the user allowed

	before    map[[2]string]earlierRun // by "task" or "plan", and command
	inherited bool                     // some of the last failures come from earlier tasks of the series
}

// outcome never passes off an earlier run as a verdict on later changes.
func (t testState) outcome(changed bool) TestResult {
	switch {
	case t.last.Status == "" && t.runs > 0 && !t.stale:
		return notRun("the task stopped")
	case t.last.Status == "" && (!changed || !t.stale):
		return notRun("no file changed")
	case t.stale:
		return notRun("the task stopped before its last changes were tested")
	}
	return t.last
}

// test checks the model's changes, and reports whether a failure goes back to it.
// A task that has a check or is part of a plan is tested even if nothing changed.
func (r *run) test(ctx context.Context) (failed bool, err error) {
	if err := r.shortfall(); err != nil {
		return false, err
	}
	earlier, always := r.tests.last, r.task.Check != "" || r.task.Part != "" && !r.task.ReadOnly
	switch {
	case earlier.Failing() && !r.tests.stale && earlier.Check:
		return false, stopf(TestsFailed, "the check fails, and the model made no further change")
	case earlier.Failing() && !r.tests.stale:
		return false, stopf(TestsFailed, "the tests fail, and the model made no further change")
	case !earlier.Failing() && !always && (!r.tests.stale || len(r.changes()) == 0):
		return false, nil
	}
	result, err := r.runTests(ctx)
	if err != nil {
		return false, err
	}
	r.tests.last, r.tests.stale = result, false
	entry := session.Entry{Kind: session.Test, Status: string(result.Status), Detail: event.Detail(result)}
	if result.Failing() && result.Check {
		entry.Text = prompt("check-failed", result)
	} else if result.Failing() && !result.AsBefore {
		entry.Text = prompt("failure", result)
		if r.tests.inherited {
			entry.Text += "\n" + prompt("inherited", nil)
		}
	}
	if err := cmp.Or(r.journal.Append(entry), r.task.Series.note(result)); err != nil {
		return false, err
	}
	switch {
	case result.AsBefore:
		return false, stopf(AlreadyFailing, "tests fail, but only as they did before the task")
	case result.Status == TestNotRun && result.Check:
		return false, stopf(CheckNotRun, "the check did not run: %s", result.Reason)
	case result.Status == TestNotRun && earlier.Failing() && !earlier.Check, r.task.Series.unproven(result):
		return false, stopf(TestsFailed, "the tests failed, and could not be run again: %s", result.Reason)
	case result.Reason == testsNeedApproval && r.task.Part == "": // a plan marks the milestone unverified
		return false, stopf(Refused, "the changes are made, but the tests were refused")
	case result.Failing() && r.tests.runs >= r.config.Tests.MaxIterations:
		return false, stopf(MaxIterations, "the tests still fail after run %d", r.tests.runs)
	}
	return result.Failing(), nil
}

// runTests runs the task's check, and unless that fails the project's tests.
func (r *run) runTests(ctx context.Context) (TestResult, error) {
	r.tests.runs++
	tests, reason := r.suite()
	if r.task.Check != "" {
		result, err := r.runCheck(ctx)
		if err != nil || result.Status != TestPassed || tests.Command == "" || tests.Command == r.task.Check {
			return result, err
		}
	}
	if tests.Command == "" {
		return notRun(reason), nil
	}
	return r.announced(tests.Command, func() (TestResult, error) { return r.runSuite(ctx, tests) })
}

// announced puts a run of the project's tests between its two events.
func (r *run) announced(command string, run func() (TestResult, error)) (TestResult, error) {
	r.config.Emit(Testing{Command: command, Iteration: r.tests.runs})
	result, err := run()
	if err != nil {
		result = notRun("the task stopped")
	}
	result.Command = cmp.Or(result.Command, command)
	r.config.Emit(result)
	return result, err
}

func (r *run) runSuite(ctx context.Context, tests suite.Suite) (TestResult, error) {
	// A command that the user gave needs no approval, and a detected one needs it once.
	if tests.Command != r.config.Tests.Command && tests.Command != r.tests.approved || r.asksFirst() {
		if refusal, err := r.allowTests(ctx, tests.Command); err != nil || refusal != "" {
			return refusedTests(refusal), err
		}
		r.tests.approved = tests.Command
	}
	// The tests closest to the change run first. Only a test that newly fails
	// among them spares the rest, as a part of a suite may not work by itself.
	near := portion{tests: tests, changed: []string{}}
	for _, change := range r.changes() {
		near.changed = append(near.changed, change.Path)
	}
	if near.command = tests.Narrow(ctx, r.config.Workspace.Root(), near.changed); near.command != "" {
		r.notify("first the tests closest to the change: " + near.command)
		if result, err := r.runPortion(ctx, near); err != nil || len(result.Failed) > 0 || result.Status == TestTimedOut {
			return result, err
		}
	}
	return r.runPortion(ctx, portion{tests: tests, command: tests.Command})
}

// runCommand runs a check or tests that have been allowed.
func (r *run) runCommand(ctx context.Context, command string) (shell.Result, error) {
	if err := r.journal.Append(session.Entry{Kind: session.Action, Text: command}); err != nil {
		return shell.Result{}, err
	}
	end, err := r.checkpoint(ctx, undo.Action{Tests: true})
	if err != nil {
		return shell.Result{}, err
	}
	defer end()
	return r.config.Workspace.Shell(ctx, command, r.config.Tests.Timeout)
}

func (r *run) runPortion(ctx context.Context, s portion) (TestResult, error) {
	ran, err := r.runCommand(ctx, s.command)
	if err != nil {
		return TestResult{}, err
	}
	result, output := resultOf(s.tests, ran), ran.Output
	if !result.Failing() {
		return result, nil
	}
	if result.Command = s.command; !ran.TimedOut {
		report := suite.Parse(output, r.rootNames()...)
		report.ExitCode = ran.ExitCode
		old, fresh := r.sortOut(ctx, s, report)
		result.Failed, result.AlreadyFailing = suite.Names(fresh), suite.Names(old)
		if result.AsBefore = len(fresh) == 0 && !ran.Flooded; !result.AsBefore {
			output = report.Without(old)
		}
	}
	result.Failures = suite.Failures(output, r.budget.failure())
	return result, ctx.Err()
}

// resultOf judges a run of tests by how it ended, and not yet by what it printed.
func resultOf(tests suite.Suite, ran shell.Result) TestResult {
	switch {
	case ran.ExitCode == 0:
		return TestResult{Status: TestPassed}
	case ran.ExitCode == tests.NoTestsCode:
		return notRun("it found no tests")
	case ran.TimedOut:
		return TestResult{Status: TestTimedOut, ExitCode: ran.ExitCode}
	}
	return TestResult{Status: TestFailed, ExitCode: ran.ExitCode}
}

// suite is the project's tests as they are now, or the reason that there are none to run.
func (a *Agent) suite() (suite.Suite, string) {
	switch tests := a.config.Tests; {
	case tests.Skip:
		return suite.Suite{}, "they are turned off"
	case tests.Command != "":
		return suite.Suite{Command: tests.Command}, ""
	}
	return suite.Detect(a.config.Workspace.Root())
}

// allowTests asks leave to run a check or the tests, once in a task. It returns why there is none.
func (r *run) allowTests(ctx context.Context, command string) (refusal string, err error) {
	ranBefore := func(e session.Entry) bool { return e.Kind == session.Action && e.Tool == "" && e.Text == command }
	if slices.ContainsFunc(r.journal.History().From(session.Task), ranBefore) && r.Mode() != Plan && !r.asksFirst() {
		return "", nil
	}
	return r.askTests(ctx, command)
}

// askTests is allowTests, whatever has run before.
func (r *run) askTests(ctx context.Context, command string) (refusal string, err error) {
	switch decision, err := r.approve(ctx, llm.Call{}, Approval{Effect: tools.Executes, Subject: command, Check: command == r.task.Check}); {
	case err != nil || decision.Allowed:
		return "", err
	case decision.ByRule:
		return needsApproval, nil
	}
	return "you declined", nil
}

// refusedTests words a refusal for the project's tests, which have one more remedy than a check.
func refusedTests(refusal string) TestResult {
	if refusal == needsApproval {
		return notRun(testsNeedApproval)
	}
	return notRun(refusal)
}

const (
	needsApproval     = "it needs approval, and nobody could be asked: pass --yes"
	testsNeedApproval = "they need approval, and nobody could be asked: pass --yes or --test-command"
)
