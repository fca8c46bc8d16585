package look

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/retrieve"
)

type contextOptions struct {
	*cli.Env
	req    retrieve.Request
	tokens int
}

func newContext(env *cli.Env) *cobra.Command {
	o := &contextOptions{Env: env, req: retrieve.PackRequest("")}
	cmd := &cobra.Command{
		Use:     "context TASK",
		Short:   "Print the code that a task needs, ready to paste into a chat",
		Example: `  lode context "accept days in ParseDuration" --tokens 4000`,
		RunE:    o.run,
	}
	cli.RequestFlags(cmd, &o.req)
	o.SearchFlags(cmd)
	cli.TokensFlag(cmd, &o.tokens)
	o.JSONFlag(cmd)
	return cmd
}

func (o *contextOptions) run(cmd *cobra.Command, args []string) (err error) {
	if o.req.Query, err = o.Text(args, "task"); err != nil {
		return err
	}
	results, err := o.Find(cmd.Context(), o.req)
	if err != nil {
		return err
	}
	options := retrieve.PackOptions{Tokens: o.tokens}
	if !o.JSON {
		options.Clean = term.Clean
	}
	return o.printPack(retrieve.NewPack(results, options), len(results))
}

func (o *contextOptions) printPack(pack retrieve.Pack, found int) (err error) {
	o.Status.Clear()
	if o.JSON {
		err = o.PrintJSON(pack)
	} else {
		_, err = fmt.Fprint(o.Out, pack.Text)
	}
	switch {
	case err != nil || pack.Text != "":
		return err
	case found > 0:
		o.Notice("nothing matches well enough, or fits in so few tokens")
	default:
		o.Notice("nothing found")
	}
	return cli.ErrSilent
}
