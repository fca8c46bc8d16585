package setup

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
)

type rulesOptions struct {
	*cli.Env
	remove string
}

func newRules(env *cli.Env) *cobra.Command {
	o := &rulesOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "List the rules that allow and deny commands, or remove one",
		Long: `List the rules that allow and deny the model's commands in this project: those of
the settings allow and deny, and those that you saved at an approval.`,
		Example: "  lode rules\n  lode rules --remove \"go test *\"",
		Args:    cli.Takes(0, 0),
		RunE:    o.run,
	}
	cmd.Flags().StringVar(&o.remove, "remove", "", "take back this saved `RULE`, and list the rest")
	o.JSONFlag(cmd)
	return cmd
}

func (o *rulesOptions) run(*cobra.Command, []string) error {
	isRule := func(key string) bool { return key == "allow" || key == "deny" }
	if err := cmp.Or(o.CheckDir(), o.Settings.Vet(isRule, true)); err != nil {
		return cli.UsageError(err)
	}
	book := app.RuleBook{Settings: o.Settings}
	if o.Given("remove") {
		if err := book.Remove(o.remove); err != nil {
			return err
		}
	}
	rules, err := book.List()
	switch {
	case err != nil:
		return err
	case o.JSON:
		return o.PrintJSON(map[string]any{"rules": rules})
	}
	_, err = fmt.Fprint(o.Out, app.RuleTable(rules))
	return err
}
