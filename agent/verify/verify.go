// Package verify checks a task's changes with the project's tests, and with the task's own check if it has one.
// It tells the failures that the task caused from those that were there before.
//
// Its names may change in any release.
package verify

import (
	"cmp"
	"context"
	"embed"
	"slices"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/prompt"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify/suite"
	"github.com/lode/lode/tools/permission"
	"github.com/lode/lode/tools/shell"
	"github.com/lode/lode/tools/undo"
)

//go:embed prompts
var prompts embed.FS

var fill = prompt.Load(prompts)

// Config says how changes are tested.
type Config struct {
	Skip          bool
	Command       string // detected if empty
	Timeout       time.Duration
	MaxIterations int // test runs for one task
}

// Suite is the tests of the project at root as they are now, or the reason that there are none to run.
func (c Config) Suite(root string) (suite.Suite, string) {
	switch {
	case c.Skip:
		return suite.Suite{}, "they are turned off"
	case c.Command != "":
		return suite.Suite{Command: c.Command}, ""
	}
	return suite.Detect(root)
}

// Tests verifies one run of a task.
type Tests struct {
	Runner
	Changes *checkpoint.Task

	// Milestone has the tests run even if nothing changed, and leaves it to the plan to judge tests that were refused.
	Milestone bool
	// Series, if not nil, holds the task to the tests as they were before the first task that had it.
	Series *Series

	runs     int
	last     event.TestResult
	testedAt int    // the count of the task's actions at that run
	resumed  bool   // an earlier run has acted, and this one has not tested that yet
	approved string // the detected command that the user allowed
	baseline baseline
}

// Begin is the step that follows the opening of the task.
func (t *Tests) Begin(context.Context) error {
	t.resumed = slices.ContainsFunc(t.task(), func(e session.Entry) bool { return e.Kind == session.Action })
	if t.Series != nil {
		t.Changes.Observe = func() error { return t.Series.join(t.Changes) }
	}
	return nil
}

// stale reports whether an edit or command has run since the tests did.
func (t *Tests) stale() bool { return t.resumed || t.Changes.Actions() > t.testedAt }

// Outcome is the verdict on the task's changes. It never passes off an earlier run as one on later changes.
func (t *Tests) Outcome() event.TestResult {
	untested := t.last.Status == ""
	switch {
	case untested && t.runs > 0 && !t.stale():
		return event.NotRun("the task stopped")
	case untested && (len(t.Changes.Changes()) == 0 || !t.stale()):
		return event.NotRun("no file changed")
	case t.stale():
		return event.NotRun("the task stopped before its last changes were tested")
	}
	return t.last
}

// Verify tests the model's changes, and reports whether a failure goes back to it.
func (t *Tests) Verify(ctx context.Context) (failed bool, err error) {
	terms, earlier, changed := t.task()[0].TaskTerms(), t.last, len(t.Changes.Changes()) > 0
	mayEdit := !t.Milestone && !terms.ReadOnly && t.Mode() != approve.Plan
	switch {
	case mayEdit && !changed && slices.ContainsFunc(t.task(), refusedEdit):
		return false, event.Refused.Errorf("nothing was changed, as every edit was refused")
	case earlier.Failing() && !t.stale() && earlier.Check:
		return false, event.TestsFailed.Errorf("the check fails, and the model made no further change")
	case earlier.Failing() && !t.stale():
		return false, event.TestsFailed.Errorf("the tests fail, and the model made no further change")
	case !earlier.Failing() && terms.Check == "" && !t.Milestone && (!t.stale() || !changed):
		return false, nil
	}

	result, err := t.run(ctx, terms.Check)
	if err != nil {
		return false, err
	}
	t.last, t.testedAt, t.resumed = result, t.Changes.Actions(), false
	if err := cmp.Or(t.record(result), t.Series.note(result)); err != nil {
		return false, err
	}

	notRun := result.Status == event.TestNotRun
	switch {
	case result.AsBefore:
		return false, event.AlreadyFailing.Errorf("tests fail, but only as they did before the task")
	case notRun && result.Check:
		return false, event.CheckNotRun.Errorf("the check did not run: %s", result.Reason)
	case notRun && earlier.Failing() && !earlier.Check, t.Series.unproven(result):
		return false, event.TestsFailed.Errorf("the tests failed, and could not be run again: %s", result.Reason)
	case result.Reason == testsNeedApproval && !t.Milestone:
		return false, event.Refused.Errorf("the changes are made, but the tests were refused")
	case result.Failing() && t.runs >= t.MaxIterations:
		return false, event.MaxIterations.Errorf("the tests still fail after run %d", t.runs)
	}
	return result.Failing(), nil
}

// refusedEdit reports whether e is the result of an edit that a rule denied, and no person.
func refusedEdit(e session.Entry) bool {
	return e.Kind == session.Result && (e.Tool == "edit" || e.Tool == "write") && e.Refused().ByRule()
}

// record journals a result, with what the model is to be told of it.
func (t *Tests) record(result event.TestResult) error {
	entry := session.Entry{Kind: session.Test, Status: string(result.Status), Detail: event.Detail(result)}
	switch {
	case !result.Failing() || result.AsBefore:
	case result.Check:
		entry.Text = fill("check-failed", result)
	case t.baseline.inherited:
		entry.Text = fill("failure", result) + "\n" + fill("inherited", nil)
	default:
		entry.Text = fill("failure", result)
	}
	return t.Recorder.Record(entry)
}

// run runs the task's check, and unless that fails the project's tests. The caller records the result.
func (t *Tests) run(ctx context.Context, check string) (event.TestResult, error) {
	t.runs++
	tests, reason := t.Suite(t.Workspace.Root())
	if check != "" {
		result, err := t.announced(event.Testing{Command: check, Iteration: t.runs, Check: true}, func() (event.TestResult, error) {
			return t.runCheck(ctx, check)
		})
		if err != nil || result.Status != event.TestPassed || tests.Command == "" || tests.Command == check {
			return result, err
		}
		t.Recorder.Publish(result)
	}
	if tests.Command == "" {
		return event.NotRun(reason), nil
	}
	return t.announced(event.Testing{Command: tests.Command, Iteration: t.runs}, func() (event.TestResult, error) {
		return t.runSuite(ctx, tests)
	})
}

// runCheck runs the task's check. What it did before the task is no excuse.
func (t *Tests) runCheck(ctx context.Context, command string) (event.TestResult, error) {
	root := t.Workspace.RealRoot()
	if why := permission.Destructive(root, command); why != "" {
		return event.NotRun(why + ", which no mode allows"), nil
	}
	routine := permission.ReadOnly(root, command) || t.ranBefore(command)
	if refusal, err := t.allow(ctx, command, true, routine); err != nil || refusal != "" {
		return event.NotRun(refusal), err
	}
	ran, err := t.runCommand(ctx, command)
	result := event.TestResult{Status: event.TestFailed, ExitCode: ran.ExitCode, Failures: t.failures(ran.Output)}
	switch {
	case err != nil:
		return result, err
	case ran.TimedOut:
		result.Status = event.TestTimedOut
	case ran.ExitCode == 0 && matchedNoTest(ran.Output):
		result.Reason = "it ran no test"
	case ran.ExitCode == 0 && !ran.Flooded:
		result = event.TestResult{Status: event.TestPassed}
	}
	return result, ctx.Err()
}

func (t *Tests) runSuite(ctx context.Context, tests suite.Suite) (event.TestResult, error) {
	// A command that the user gave needs no approval, and a detected one needs it once.
	routine := tests.Command == t.Command || tests.Command == t.approved || t.ranBefore(tests.Command)
	if refusal, err := t.allow(ctx, tests.Command, false, routine); err != nil || refusal != "" {
		return event.NotRun(refusal), err
	}
	t.approved = tests.Command

	// The tests closest to the change run first. Only a test that newly fails
	// among them spares the rest, as a part of a suite may not work by itself.
	near := portion{tests: tests, changed: t.Changes.Paths()}
	near.command = tests.Narrow(ctx, t.Workspace.Root(), near.changed)
	if near.command != "" {
		t.Recorder.Notify("first the tests closest to the change: " + near.command)
		if result, err := t.runPortion(ctx, near); err != nil || len(result.Failed) > 0 || result.Status == event.TestTimedOut {
			return result, err
		}
	}
	return t.runPortion(ctx, portion{tests: tests, command: tests.Command})
}

// portion is how much of a suite runs.
type portion struct {
	tests   suite.Suite
	changed []string // if not nil, only the tests closest to these files run
	command string
}

func (t *Tests) runPortion(ctx context.Context, p portion) (event.TestResult, error) {
	ran, err := t.runCommand(ctx, p.command)
	result, output := resultOf(p.tests, ran), ran.Output
	if err != nil || !result.Failing() {
		return result, err
	}
	result.Command = p.command
	if !ran.TimedOut {
		report := suite.Parse(output, t.rootNames()...)
		report.ExitCode = ran.ExitCode
		old, fresh := t.sortFailures(ctx, p, report)
		result.Failed, result.AlreadyFailing = suite.Names(fresh), suite.Names(old)
		result.AsBefore = len(fresh) == 0 && !ran.Flooded
		if !result.AsBefore {
			output = report.Without(old)
		}
	}
	result.Failures = t.failures(output)
	return result, ctx.Err()
}

// ranBefore reports whether the task has run a test command already, so that it needs no second approval.
func (t *Tests) ranBefore(command string) bool {
	ran := func(e session.Entry) bool { return e.Kind == session.Action && e.Tool == "" && e.Text == command }
	return t.Mode() != approve.Plan && slices.ContainsFunc(t.task(), ran)
}

// runCommand runs a check or tests that have been allowed.
func (t *Tests) runCommand(ctx context.Context, command string) (shell.Result, error) {
	if err := t.Recorder.Record(session.Entry{Kind: session.Action, Text: command}); err != nil {
		return shell.Result{}, err
	}
	end, err := t.Changes.Save(ctx, undo.Action{Tests: true})
	if err != nil {
		return shell.Result{}, err
	}
	defer end()
	return t.Workspace.Shell(ctx, command, t.Timeout)
}

// task is the journal from the task's entry on.
func (t *Tests) task() session.History { return t.Recorder.History().From(session.Task) }
