package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func (c *cli) runCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "run TASK",
		Short: "Carry out a task: retrieve code, edit it, and run the tests",
		Long: `Carry out a task. The model starts with the code that best matches the task.
When it has changed files the tests run, and a failure goes back to it.

Edits and commands ask first, and lode undo takes them back. Exit 0 means that
the model finished and the tests, if any ran, passed. Tests that failed before
the task are reported and left alone, unless the task is about them.`,
		Example: `  lode run "accept days in ParseDuration"
  lode run --yes -m openai:NAME --base-url http://localhost:8080/v1 - < task.md`,
		RunE: func(cmd *cobra.Command, args []string) error {
			task, err := c.text(args, "task")
			// Settings fill in flags without marking them as changed, and yield to those that are.
			given, tests := cmd.Flags().Changed, &f.Rules.Tests
			switch {
			case err != nil:
				return err
			case given("test-command") && strings.TrimSpace(tests.Command) == "":
				return usageErrorf("--test-command is empty: use --no-test to run none")
			case given("test-command") && given("no-test") && tests.Skip:
				return usageErrorf("--test-command and --no-test cannot be used together")
			case given("test-command"):
				tests.Skip = false
			}
			return c.work(cmd.Context(), task, f)
		},
	}
	c.projectFlags(cmd)
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.Rules.Tests.Command, "test-command", "", "the `command` that runs the tests (default: detected)")
	flags.BoolVar(&f.Rules.Tests.Skip, "no-test", false, "run no tests")
	flags.Var(newTimeout(&f.Rules.Tests.Timeout, 10*time.Minute), "test-timeout", "stop each test run after this long")
	flags.Var(newLimit(&f.Rules.Tests.MaxIterations, 4), "max-iterations", "stop after `N` failed test runs")
	return cmd
}
