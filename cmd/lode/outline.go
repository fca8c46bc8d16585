package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lode/lode/retrieve/navigate"
)

func (c *cli) outlineCommand() *cobra.Command {
	var tokens int
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "outline [PATH]",
		Short:   "Show a file's signatures, or a map of a folder",
		Example: "  lode outline time/format.go\n  lode outline net/http --tokens 1000",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if tokens < 1 {
				return usageErrorf("--tokens must be at least 1")
			}
			project, err := c.openProject()
			if err != nil {
				return err
			}
			outline, err := navigate.OutlineOf(cmd.Context(), project.Index, c.relative(append(args, ".")[0]), tokens)
			if err != nil {
				return err
			}
			if c.status.Clear(); asJSON {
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
	c.folderFlags(cmd)
	cmd.Flags().IntVar(&tokens, "tokens", 4000, "print at most `N` tokens")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
