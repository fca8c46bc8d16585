package verify

import (
	"cmp"
	"context"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/verify/suite"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/shell"
)

// Runner is what any run of tests needs, within a task or outside one.
type Runner struct {
	Config
	Workspace *tools.Workspace
	Recorder  *event.Recorder
	Budget    func() budget.Window
	Mode      func() approve.Mode
	// Approve decides whether a command may run. A routine one needs no approval as a rule.
	Approve func(ctx context.Context, request approve.Request, routine bool) (approve.Decision, error)
}

// Rerun runs the project's tests on the files as they are, without the model.
// It is no task: the journal gets no result, and an earlier approval does not count.
func (r Runner) Rerun(ctx context.Context) (event.TestResult, error) {
	tests, reason := r.Suite(r.Workspace.Root())
	if tests.Command == "" {
		return event.NotRun(reason), nil
	}
	result, err := r.announced(event.Testing{Command: tests.Command, Iteration: 1}, func() (event.TestResult, error) {
		if refusal, err := r.allow(ctx, tests.Command, false, r.Command != ""); err != nil || refusal != "" {
			return event.NotRun(refusal), err
		}
		ran, err := r.Workspace.Shell(ctx, tests.Command, r.Timeout)
		result := resultOf(tests, ran)
		if result.Failing() {
			result.Failures = r.failures(ran.Output)
		}
		return result, cmp.Or(err, ctx.Err())
	})
	if err == nil {
		r.Recorder.Publish(result)
	}
	return result, err
}

// announced publishes the start of a run. If that ends in an error it publishes its end too; else the caller does.
func (r Runner) announced(start event.Testing, run func() (event.TestResult, error)) (event.TestResult, error) {
	r.Recorder.Publish(start)
	result, err := run()
	if err != nil {
		result = event.NotRun("the task stopped")
	}
	result.Command, result.Check = cmp.Or(result.Command, start.Command), start.Check
	if err != nil {
		r.Recorder.Publish(result)
	}
	return result, err
}

const (
	checkNeedsApproval = "it needs approval, and nobody could be asked: pass --yes"
	testsNeedApproval  = "they need approval, and nobody could be asked: pass --yes or --test-command"
)

// allow gives the reason why a command may not run, if it may not.
func (r Runner) allow(ctx context.Context, command string, check, routine bool) (refusal string, err error) {
	decision, err := r.Approve(ctx, approve.Request{Effect: tools.Executes, Subject: command, Check: check}, routine)
	switch {
	case err != nil || decision.Allowed:
		return "", err
	case !decision.ByRule:
		return "you declined", nil
	case check:
		return checkNeedsApproval, nil
	}
	return testsNeedApproval, nil
}

// failures is what a model needs of the output of tests that failed.
func (r Runner) failures(output string) string { return suite.Failures(output, r.Budget().Failure()) }

// rootNames are those by which a command or its output may speak of the project's folder.
func (r Runner) rootNames() []string { return []string{r.Workspace.Root(), r.Workspace.RealRoot()} }

// resultOf judges a run of tests by how it ended, and not yet by what it printed.
func resultOf(tests suite.Suite, ran shell.Result) event.TestResult {
	switch {
	case ran.ExitCode == 0:
		return event.TestResult{Status: event.TestPassed}
	case ran.ExitCode == tests.NoTestsCode:
		return event.NotRun("it found no tests")
	case ran.TimedOut:
		return event.TestResult{Status: event.TestTimedOut, ExitCode: ran.ExitCode}
	}
	return event.TestResult{Status: event.TestFailed, ExitCode: ran.ExitCode}
}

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
