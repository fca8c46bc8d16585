package app

import (
	"cmp"
	"context"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/suite"
	"github.com/lode/lode/internal/tools"
	"github.com/lode/lode/internal/tools/shell"
)

// Retest runs the project's tests without the model, under the approval and the sandbox of a task.
func (c *Conversation) Retest(ctx context.Context) (*agent.TestResult, error) {
	rules := c.options.Rules.Tests
	tests, reason := suite.Detect(c.Project.Root)
	switch {
	case rules.Skip:
		return &agent.TestResult{Status: agent.TestNotRun, Reason: "they are turned off"}, nil
	case rules.Command != "":
		tests = suite.Suite{Command: rules.Command}
	case tests.Command == "":
		return &agent.TestResult{Status: agent.TestNotRun, Reason: reason}, nil
	}
	result := agent.TestResult{Status: agent.TestNotRun, Command: tests.Command, Reason: "they were not approved: pass --yes or --test-command"}
	c.options.Emit(agent.Testing{Command: tests.Command, Iteration: 1})
	defer func() { c.options.Emit(result) }()
	if rules.Command == "" && c.Mode() != agent.Bypass {
		if decision, err := c.options.Approver.Approve(ctx, agent.Approval{Effect: tools.Executes, Subject: tests.Command}); err != nil || !decision.Allowed {
			return &result, err
		}
	}
	quiet := c.options
	quiet.Emit = func(agent.Event) {} // what the sandbox lacks has been said
	runner, err := OpenRunner(ctx, c.Project.Root, c.home, quiet)
	if err != nil {
		return nil, err
	}
	ran, err := runner.Run(ctx, shell.Command{Line: tests.Command, Dir: c.Project.Root, Timeout: rules.Timeout})
	result = agent.TestResult{Status: agent.TestFailed, Command: tests.Command, ExitCode: ran.ExitCode, Failures: suite.Failures(ran.Output, 2000)}
	switch {
	case err != nil:
		result = agent.TestResult{Status: agent.TestNotRun, Command: tests.Command, Reason: cmp.Or(ctx.Err(), err).Error()}
	case ran.TimedOut:
		result.Status = agent.TestTimedOut
	case ran.ExitCode == 0:
		result = agent.TestResult{Status: agent.TestPassed, Command: tests.Command}
	case ran.ExitCode == tests.NoTestsCode:
		result = agent.TestResult{Status: agent.TestNotRun, Command: tests.Command, Reason: "it found no tests"}
	}
	return &result, err
}
