package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/app"
)

// agentFlags are the settings of the commands that talk to a model.
type agentFlags struct {
	app.AgentOptions
	model     provider.Options
	safety    safetyFlags
	session   sessionFlags
	retrieval string
}

func (f *agentFlags) addWorkFlags(cmd *cobra.Command) {
	f.addModelFlags(cmd)
	f.addSafetyFlags(cmd)
	f.addSpendingFlags(cmd)
	cmd.Flags().StringVar(&f.retrieval, "retrieval", "hybrid", "retrieve by `MODE`: hybrid, bm25, dense, or off for no pack and no search tool")
}

func (f *agentFlags) addModelFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	modelFlags(cmd, &f.model.Name, &f.model.BaseURL)
	flags.Var(newLimit(&f.model.Window, 0), "window", "the model's context window in `TOKENS` (default: its own, or 16384 on Ollama and if unknown)")
	flags.StringVar(&f.model.Thinking, "thinking", "", "think at `LEVEL`: off, minimal, low, medium, high, xhigh or max (default: the provider's)")
	flags.StringSliceVar(&f.model.Fallbacks, "fallback", nil, "`MODELS` to go on with when one fails, separated by commas")
	flags.Var(newTimeout(&f.model.StallTimeout, 0), "stall-timeout", "give up on a request after this `TIME` of silence (default: 5m, and 20m for a local server)")
}

func (f *agentFlags) addSpendingFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(newLimit(&f.Rules.MaxTurns, 50), "max-turns", "stop after `N` model requests")
	flags.Var(newLimit(&f.Rules.Spending.MaxTokens, 0), "max-tokens", "stop before the task's input and output tokens pass `N`")
	flags.Var((*dollars)(&f.Rules.Spending.MaxCost), "max-cost", "stop before the task's estimated cost passes this many US `DOLLARS`")
}

func (f *agentFlags) addTestFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Rules.Tests.Command, "test-command", "", "the `COMMAND` that runs the tests (default: detected)")
	flags.BoolVar(&f.Rules.Tests.Skip, "no-test", false, "run no tests")
	f.addTestLimits(cmd)
}

func (f *agentFlags) addTestLimits(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(newTimeout(&f.Rules.Tests.Timeout, 10*time.Minute), "test-timeout", "stop each test run after this `TIME`")
	flags.Var(newLimit(&f.Rules.Tests.MaxIterations, 4), "max-iterations", "stop after `N` failed test runs")
}

func (f *agentFlags) addRememberFlag(cmd *cobra.Command, byDefault bool) {
	cmd.Flags().BoolVar(&f.Remember, "remember", byDefault, "if a task goes well, keep the lasting preferences and decisions in your words")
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

// addWebFlags binds nothing: their values reach a conversation through its settings.
func addWebFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("web-search", "", "search the web through `SERVICE`: searxng, brave, deepseek, zai or off")
	flags.String("searxng-url", "", "search the web through the SearXNG at `URL`")
	flags.Bool("web-fetch", false, "let the model read web pages (default: if it can search)")
	flags.StringSlice("web-allow", nil, "private `HOSTS` or address blocks whose pages it may read too")
}
