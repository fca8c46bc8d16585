package loop

import (
	"context"

	"github.com/lode/lode/agent/verify/suite"
)

// Retest runs the project's tests on the files as they are, without the model.
// It is no task: the journal gets no entry, and an earlier approval does not count.
func (a *Agent) Retest(ctx context.Context) (result TestResult, err error) {
	err = a.whileIdle(func() (err error) {
		r := &run{Agent: a, tests: testState{runs: 1}}
		r.team = &team{parent: r}
		tests, reason := a.suite()
		if tests.Command == "" {
			result = notRun(reason)
			return nil
		}
		result, err = r.announced(tests.Command, func() (TestResult, error) { return r.runAgain(ctx, tests) })
		return err
	})
	return result, err
}

func (r *run) runAgain(ctx context.Context, tests suite.Suite) (TestResult, error) {
	if r.config.Tests.Command == "" {
		if refusal, err := r.askTests(ctx, tests.Command); err != nil || refusal != "" {
			return refusedTests(refusal), err
		}
	}
	ran, err := r.config.Workspace.Shell(ctx, tests.Command, r.config.Tests.Timeout)
	if err != nil {
		return TestResult{}, err
	}
	result := resultOf(tests, ran)
	if result.Failing() {
		result.Failures = suite.Failures(ran.Output, r.budget.failure())
	}
	return result, ctx.Err()
}
