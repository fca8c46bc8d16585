package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/chatmodel"
)

type modelFlags struct{ chatmodel.Options }

func (f *agentFlags) addModelFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.model.Name, "model", "m", "", "`PROVIDER:NAME`, as lode models lists them (default: the first that is set up)")
	flags.StringVar(&f.model.BaseURL, "base-url", "", "another `URL` for that model's provider")
	flags.Var(newLimit(&f.model.Window, 0), "window", "the model's context window in `tokens` (default: its own if known, and else or on Ollama 16384)")
	flags.StringVar(&f.model.Thinking, "thinking", "", "think at `LEVEL`: off, minimal, low, medium, high, xhigh or max (default: the provider's)")
	flags.StringSliceVar(&f.model.Fallbacks, "fallback", nil, "`MODELS` to go on with when one fails, separated by commas")
	flags.Var(newTimeout(&f.model.StallTimeout, 0), "stall-timeout", "give up on a request after this `time` of silence (default 5m, and 20m for a local server)")
	flags.Lookup("stall-timeout").DefValue = "" // keeps "0s" out of the help
}

func (c *cli) openModel(ctx context.Context, f modelFlags) (chatmodel.Model, error) {
	f.Settings, f.Notify = c.settings, c.notice
	return chatmodel.Open(ctx, f.Options)
}
