package verify

import (
	"cmp"
	"context"
	"slices"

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

// Rerun runs the suites of the changed files on the files as they are, without the model.
// It is no task: the journal gets no result, and an earlier approval does not count.
func (r Runner) Rerun(ctx context.Context, changed []string) (event.TestResult, error) {
	suites, reason := r.Suites(r.Workspace.Root())
	var untested []string
	if !r.Skip && r.Command == "" {
		suites, untested = suite.Tree{Root: r.Workspace.Root()}.For(changed)
	}
	if len(suites) == 0 {
		return event.NotRun(reason), nil
	}
	result, err := r.announced(event.Testing{Command: suite.Lines(suites), Iteration: 1}, func() (event.TestResult, error) {
		all, covered := event.NotRun(noTests), false
		for _, s := range suites {
			r.reach(s, suites)
			result, err := r.rerun(ctx, s)
			if err != nil || result.Status != event.TestPassed && result.Reason != noTests {
				return result, err
			}
			if result.Status == event.TestPassed {
				all, covered = result, covered || slices.ContainsFunc(s.Covers, suite.IsCode)
			} else {
				untested = append(untested, codeOf(s)...)
			}
		}
		if len(untested) > 0 && !covered {
			all = event.NotRun(uncovered(untested))
		}
		all.Untested = untested
		return all, nil
	})
	if err == nil {
		r.Recorder.Publish(result)
	}
	return result, err
}

func (r Runner) rerun(ctx context.Context, tests suite.Suite) (event.TestResult, error) {
	if refusal, err := r.allow(ctx, tests.Line(), false, r.Command != ""); err != nil || refusal.Status != "" {
		return refusal, err
	}
	ran, err := r.Workspace.Shell(ctx, tests.Line(), r.Timeout)
	result := resultOf(tests, ran)
	if result.Failing() {
		result.Command, result.Failures = tests.Line(), r.failures(ran.Output)
	}
	return result, cmp.Or(err, ctx.Err())
}

// reach says which suite a run has come to, if it has several.
func (r Runner) reach(next suite.Suite, all []suite.Suite) {
	if len(all) > 1 {
		r.Recorder.Publish(event.TestProgress{Command: next.Line()})
	}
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

// Reasons why tests did not run.
const (
	noCommand          = "no test command was found"
	noTests            = "it found no tests"
	declined           = "you declined"
	checkNeedsApproval = "it needs approval, and nobody could be asked: pass --yes"
	testsNeedApproval  = "they need approval, and nobody could be asked: pass --yes or --test-command"
	noSandbox          = "there is no sandbox, and nobody could be asked: see `lode doctor`, or pass --sandbox none"
)

// allow gives the result of a command that may not run, and the zero one if it may.
func (r Runner) allow(ctx context.Context, command string, check, routine bool) (refusal event.TestResult, err error) {
	request := approve.Request{Effect: tools.Executes, Subject: command, Check: check, Unsandboxed: r.Workspace.Unconfined()}
	decision, err := r.Approve(ctx, request, routine && !request.Unsandboxed)
	switch {
	case err != nil || decision.Allowed:
		return event.TestResult{}, err
	case !decision.ByRule:
		return event.NotRun(declined), nil
	case decision.Rule != "":
		return event.Blocked("the deny rule `" + decision.Rule + "` stands in the way"), nil
	case request.Unsandboxed:
		return event.Blocked(noSandbox), nil
	case check:
		return event.Blocked(checkNeedsApproval), nil
	}
	return event.Blocked(testsNeedApproval), nil
}

func (r Runner) parse(ran shell.Result) suite.Report {
	report := suite.Parse(ran.Output, r.rootNames()...)
	report.ExitCode = ran.ExitCode
	return report
}

// failures is what a model needs of the output of tests that failed.
func (r Runner) failures(output string) string { return suite.Failures(output, r.Budget().Failure()) }

// rootNames are those by which a command or its output may speak of the project's folder.
func (r Runner) rootNames() []string { return []string{r.Workspace.Root(), r.Workspace.RealRoot()} }

// resultOf judges a run of tests by how it ended, and not yet by what it printed.
func resultOf(tests suite.Suite, ran shell.Result) event.TestResult {
	switch {
	case tests.FoundNoTests(ran.ExitCode, ran.Output):
		return event.NotRun(noTests)
	case ran.ExitCode == 0:
		return event.TestResult{Status: event.TestPassed}
	case ran.TimedOut:
		return event.TestResult{Status: event.TestTimedOut, ExitCode: ran.ExitCode}
	}
	return event.TestResult{Status: event.TestFailed, ExitCode: ran.ExitCode}
}
