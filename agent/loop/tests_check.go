package loop

import (
	"context"
	"strings"

	"github.com/lode/lode/agent/verify/suite"
	"github.com/lode/lode/tools/permission"
)

// runCheck runs the task's check. What it did before the task is no excuse.
func (r *run) runCheck(ctx context.Context) (result TestResult, err error) {
	command, root := r.task.Check, r.config.Workspace.RealRoot()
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
