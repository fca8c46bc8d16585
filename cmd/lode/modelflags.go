package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/app"
)

type modelFlags struct{ app.ModelOptions }

func (f *agentFlags) addModelFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.model.Name, "model", "m", "", "`ollama:NAME` or openai:NAME (LODE_MODEL; default: the newest Ollama model with tools)")
	flags.StringVar(&f.model.BaseURL, "base-url", "", "the provider's `URL` (LODE_BASE_URL)")
	flags.Var(newLimit(&f.model.Window, 0), "window", "the model's context window in `tokens` (default 16384, or an Ollama model's own if smaller)")
}

func (c *cli) openModel(ctx context.Context, f modelFlags) (app.Model, error) {
	f.Name = cmp.Or(f.Name, os.Getenv("LODE_MODEL"))
	f.BaseURL = cmp.Or(f.BaseURL, os.Getenv("LODE_BASE_URL"))
	model, err := app.OpenModel(ctx, f.ModelOptions)
	if _, ok := errors.AsType[app.ModelChoiceError](err); ok {
		err = usageErrorf("%s", err)
	}
	return model, err
}
