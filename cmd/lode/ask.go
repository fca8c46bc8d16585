package main

import (
	"github.com/spf13/cobra"

	"github.com/lode/lode/agent"
)

func (c *cli) askCommand() *cobra.Command {
	f := agentFlags{rules: agent.Rules{ReadOnly: true}}
	cmd := &cobra.Command{
		Use:     "ask QUESTION",
		Short:   "Answer a question about the code, with path:line citations",
		Long:    "Answer a question about the code, with path:line citations. The model can search\nand read, but cannot change a file or run a command.",
		Example: `  lode ask "what happens when a token expires?"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			question, err := c.text(args, "question")
			if err != nil {
				return err
			}
			return c.work(cmd.Context(), question, f)
		},
	}
	c.projectFlags(cmd)
	f.add(cmd)
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "let the model read files that may hold secrets without asking")
	return cmd
}
