package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/retrieve"
)

func (c *cli) contextCommand() *cobra.Command {
	req := retrieve.Request{Limit: retrieve.PackDepth, Deep: true}
	var tokens int
	cmd := &cobra.Command{
		Use:     "context TASK",
		Short:   "Print the code that a task needs, ready to paste into a chat",
		Example: `  lode context "accept days in ParseDuration" --tokens 4000`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Query, err = c.text(args, "task"); err != nil {
				return err
			}
			results, err := c.find(cmd.Context(), req)
			if err != nil {
				return err
			}
			for i := 0; i < len(results) && !c.json; i++ { // before packing, so that the budget holds
				r := &results[i]
				r.Repo, r.Commit = term.CleanLine(r.Repo), term.CleanLine(r.Commit)
				r.Path, r.Symbol, r.Text = term.CleanLine(r.Path), term.CleanLine(r.Symbol), term.Clean(r.Text)
			}
			return c.printPack(retrieve.NewPack(results, retrieve.PackOptions{Tokens: tokens}), len(results))
		},
	}
	requestFlags(cmd, &req)
	c.searchFlags(cmd)
	tokensFlag(cmd, &tokens)
	c.jsonFlag(cmd)
	return cmd
}

func (c *cli) printPack(pack retrieve.Pack, found int) (err error) {
	if c.status.Clear(); c.json {
		err = c.printJSON(pack)
	} else {
		_, err = fmt.Fprint(c.stdout, pack.Text)
	}
	switch {
	case err != nil || pack.Text != "":
		return err
	case found > 0:
		c.notice("nothing fits in so few tokens")
	default:
		c.notice("nothing found")
	}
	return errSilent
}
