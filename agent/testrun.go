package agent

import (
	"context"
	"time"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/suite"
	"github.com/lode/lode/tools"
)

// Tests says how changes are checked.
type Tests struct {
	Skip          bool
	Command       string // detected if empty
	Timeout       time.Duration
	MaxIterations int // test runs for one task
}

// Testing announces a test run, before any approval. A TestResult follows.
type Testing struct {
	Command   string `json:"command"`
	Iteration int    `json:"iteration"`
}

// TestResult is how a test run ended, or why there was none.
type TestResult struct {
	Status   TestStatus `json:"status"`
	Command  string     `json:"command,omitempty"`
	ExitCode int        `json:"exit_code,omitempty"`
	Failures string     `json:"failures,omitempty"` // the output, trimmed to what failed
	Reason   string     `json:"reason,omitempty"`   // for TestNotRun
}

// TestStatus is how a test run ended.
type TestStatus string

// The test statuses.
const (
	TestPassed   TestStatus = "passed"
	TestFailed   TestStatus = "failed"
	TestTimedOut TestStatus = "timeout"
	TestNotRun   TestStatus = "not_run"
)

type testState struct {
	runs     int
	last     TestResult
	stale    bool   // an edit or command has run since last
	approved string // the detected command that the user allowed
}

func (t TestResult) failed() bool { return t.Status == TestFailed || t.Status == TestTimedOut }

func notRun(reason string) TestResult { return TestResult{Status: TestNotRun, Reason: reason} }

// outcome never passes off an earlier run as a verdict on later changes.
func (t testState) outcome(changed bool) TestResult {
	switch {
	case t.last.Status == "" && (!changed || !t.stale):
		return notRun("no file changed")
	case t.stale:
		return notRun("the task stopped before its last changes were tested")
	}
	return t.last
}

// test checks the model's changes, and reports whether a failure goes back to it.
func (r *run) test(ctx context.Context) (failed bool, err error) {
	earlier := r.tests.last
	switch {
	case earlier.failed() && !r.tests.stale:
		return false, stopf(TestsFailed, "the tests fail, and the model made no further change")
	case !earlier.failed() && (!r.tests.stale || len(r.config.Workspace.Changes()) == 0):
		return false, nil
	}
	result, err := r.runTests(ctx)
	if err != nil {
		return false, err
	}
	r.tests.last, r.tests.stale = result, false
	entry := session.Entry{Kind: session.Test, Status: string(result.Status)}
	if result.failed() {
		entry.Text = prompt("failure", result)
	}
	if err := r.journal.Append(entry); err != nil {
		return false, err
	}
	switch {
	case result.Status == TestNotRun && earlier.failed():
		return false, stopf(TestsFailed, "the tests failed, and could not be run again: %s", result.Reason)
	case result.failed() && r.tests.runs >= r.config.Tests.MaxIterations:
		return false, stopf(MaxIterations, "the tests still fail after run %d", r.tests.runs)
	}
	return result.failed(), nil
}

func (r *run) runTests(ctx context.Context) (TestResult, error) {
	tests, reason := r.suite()
	if tests.Command == "" {
		return notRun(reason), nil
	}
	r.config.Emit(Testing{Command: tests.Command, Iteration: r.tests.runs + 1})
	result, err := r.runSuite(ctx, tests)
	if err != nil {
		result = notRun("the task stopped")
	}
	result.Command = tests.Command
	r.config.Emit(result)
	return result, err
}

func (r *run) runSuite(ctx context.Context, tests suite.Suite) (TestResult, error) {
	// A command that the user gave needs no approval, and a detected one needs it once.
	if tests.Command != r.config.Tests.Command && tests.Command != r.tests.approved {
		decision, err := r.config.Approver.Approve(ctx, Approval{Effect: tools.Executes, Subject: tests.Command})
		if err != nil || !decision.Allowed {
			return notRun("the user declined"), err
		}
		r.tests.approved = tests.Command
	}
	if err := r.journal.Append(session.Entry{Kind: session.Action, Text: tests.Command}); err != nil {
		return TestResult{}, err
	}
	r.tests.runs++
	ran, err := r.config.Workspace.Shell(ctx, tests.Command, r.config.Tests.Timeout)
	switch {
	case err != nil:
		return TestResult{}, err
	case ran.ExitCode == 0:
		return TestResult{Status: TestPassed}, nil
	case ran.ExitCode == tests.NoTestsCode:
		return notRun("it found no tests"), nil
	}
	result := TestResult{Status: TestFailed, ExitCode: ran.ExitCode, Failures: suite.Failures(ran.Output, r.budget.failure())}
	if ran.TimedOut {
		result.Status = TestTimedOut
	}
	return result, nil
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
