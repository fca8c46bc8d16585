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
	"strings"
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

// Suites are those of the project's top folder, or the reason that there are none to run.
func (c Config) Suites(root string) ([]suite.Suite, string) {
	switch {
	case c.Skip:
		return nil, "they are turned off"
	case c.Command != "":
		return []suite.Suite{{Command: c.Command}}, ""
	}
	return suite.Tree{Root: root}.AtRoot(), noCommand
}

// Tests verifies one run of a task.
type Tests struct {
	Runner
	Changes *checkpoint.Task

	// Milestone has the tests run even if nothing changed.
	Milestone bool
	// Series, if not nil, holds the task to the tests as they were before the first task that had it.
	Series *Series

	runs     int
	last     event.TestResult
	testedAt int      // the count of the task's actions at that run
	resumed  bool     // an earlier run has acted, and this one has not tested that yet
	approved []string // the detected commands that the user allowed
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
// An error names what is wrong with work that the model has finished with.
func (t *Tests) Verify(ctx context.Context) (failed bool, err error) {
	if err := t.leftUndone(); err != nil && len(t.Changes.Changes()) == 0 {
		return false, err // there is nothing to test
	}
	failed, err = t.test(ctx)
	if status, _ := event.StatusOf(ctx, err); failed || status != event.Completed && status != event.AlreadyFailing {
		return failed, err
	}
	return false, cmp.Or(t.leftUndone(), t.Changes.Unsaved(), t.gaveUp(), err)
}

func (t *Tests) test(ctx context.Context) (failed bool, err error) {
	check, earlier := t.task()[0].TaskTerms().Check, t.last
	switch {
	case earlier.Failing() && !t.stale() && earlier.Check:
		return false, event.TestsFailed.Errorf("the check fails, and the model made no further change")
	case earlier.Failing() && !t.stale():
		return false, event.TestsFailed.Errorf("the tests fail, and the model made no further change")
	case !earlier.Failing() && check == "" && !t.Milestone && (!t.stale() || len(t.Changes.Changes()) == 0):
		return false, nil
	}

	result, err := t.run(ctx, check)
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
	case result.Reason == testsNeedApproval:
		return false, event.Refused.Errorf("the changes are made, but the tests were refused")
	case result.Blocked, result.Reason == declined:
		return false, event.TestsNotRun.Errorf("the changes are made, but not tested: %s", result.Reason)
	case result.Failing() && t.runs >= t.MaxIterations:
		return false, event.MaxIterations.Errorf("the tests still fail after run %d", t.runs)
	}
	return result.Failing(), nil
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
	chosen := t.choose()
	if check != "" {
		result, err := t.announced(event.Testing{Command: check, Iteration: t.runs, Check: true}, func() (event.TestResult, error) {
			return t.runCheck(ctx, check)
		})
		nothingElse := chosen.removed == "" && (len(chosen.suites) == 0 || suite.Lines(chosen.suites) == check)
		if err != nil || result.Status != event.TestPassed || nothingElse {
			return result, err
		}
		t.Recorder.Publish(result)
	}
	if len(chosen.suites) == 0 {
		return t.runSuites(ctx, chosen)
	}
	return t.announced(event.Testing{Command: suite.Lines(chosen.suites), Iteration: t.runs}, func() (event.TestResult, error) {
		return t.runSuites(ctx, chosen)
	})
}

// runCheck runs the task's check. What it did before the task is no excuse.
func (t *Tests) runCheck(ctx context.Context, command string) (event.TestResult, error) {
	root := t.Workspace.RealRoot()
	if why := permission.Destructive(root, command); why != "" {
		return event.NotRun(why + ", which no mode allows"), nil
	}
	routine := permission.ReadOnly(root, command) || t.ranBefore(command)
	if refusal, err := t.allow(ctx, command, true, routine); err != nil || refusal.Status != "" {
		return refusal, err
	}
	ran, err := t.runCommand(ctx, command)
	result := event.TestResult{Status: event.TestFailed, ExitCode: ran.ExitCode, Failures: t.failures(ran.Output)}
	switch {
	case err != nil:
		return result, err
	case ran.TimedOut:
		result.Status = event.TestTimedOut
	case ran.ExitCode == 127 && strings.Contains(ran.Output, "not found"): // unlike a missing script, which may be the work to do
		result = event.Blocked(t.parse(ran).WhyNotStarted())
	case ran.ExitCode == 0 && suite.MatchedNoTest(ran.Output):
		result.Reason = "it ran no test"
	case ran.ExitCode == 0 && !ran.Flooded:
		result = event.TestResult{Status: event.TestPassed}
	}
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
	ctx, run := checkpoint.Watched(ctx, undo.Action{Tests: true})
	end, err := t.Changes.Save(ctx, run)
	if err != nil {
		return shell.Result{}, err
	}
	defer end()
	return t.Workspace.Shell(ctx, command, t.Timeout)
}

// task is the journal from the task's entry on.
func (t *Tests) task() session.History { return t.Recorder.History().From(session.Task) }
