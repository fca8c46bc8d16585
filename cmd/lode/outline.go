package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lode/lode/retrieve/navigate"
)

func (c *cli) outlineCommand() *cobra.Command {
	var tokens int
	cmd := &cobra.Command{
		Use:     "outline [PATH]",
		Short:   "Show a file's signatures, or a map of a folder",
		Example: "  lode outline time/format.go\n  lode outline net/http --tokens 1000",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := c.openProject()
			if err != nil {
				return err
			}
			outline, err := navigate.OutlineOf(cmd.Context(), project.Index, c.relative(append(args, ".")[0]), tokens)
			if err != nil {
				return err
			}
			if c.status.Clear(); c.json {
				err = c.printJSON(outline)
			} else {
				_, err = fmt.Fprint(c.stdout, outline.Text)
			}
			if err == nil && outline.Text == "" {
				c.notice(fmt.Sprintf("%s has no symbols, or none that fit in %d tokens", outline.Path, tokens))
				return errSilent
			}
			return err
		},
	}
	c.forceFlag(cmd)
	tokensFlag(cmd, &tokens)
	c.jsonFlag(cmd)
	return cmd
}
