package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func (f *agentFlags) addTestFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Rules.Tests.Command, "test-command", "", "the `command` that runs the tests (default: detected)")
	flags.BoolVar(&f.Remember, "remember", false, "if the task goes well, keep the lasting preferences and decisions in your words")
	flags.BoolVar(&f.Rules.Tests.Skip, "no-test", false, "run no tests")
	flags.Var(newTimeout(&f.Rules.Tests.Timeout, 10*time.Minute), "test-timeout", "stop each test run after this long")
	flags.Var(newLimit(&f.Rules.Tests.MaxIterations, 4), "max-iterations", "stop after `N` failed test runs")
}

func (f *agentFlags) checkTestFlags(cmd *cobra.Command) error {
	// Settings fill in flags without marking them as changed, and yield to those that are.
	switch given, tests := cmd.Flags().Changed, &f.Rules.Tests; {
	case given("test-command") && strings.TrimSpace(tests.Command) == "":
		return usageErrorf("--test-command is empty: use --no-test to run none")
	case given("test-command") && given("no-test") && tests.Skip:
		return usageErrorf("--test-command and --no-test cannot be used together")
	case given("test-command"):
		tests.Skip = false
	}
	return nil
}
