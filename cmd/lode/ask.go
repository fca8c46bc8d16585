package main

import (
	"github.com/spf13/cobra"
)

func (c *cli) askCommand() *cobra.Command {
	var f agentFlags
	f.Rules.ReadOnly = true
	cmd := &cobra.Command{
		Use:   "ask [QUESTION]",
		Short: "Answer a question about the code, with path:line citations",
		Long:  "Answer a question about the code, with path:line citations. The model can search\nand read, but cannot change a file or run a command. It asks before it reads a\nfile that may hold secrets, or uses the web.",
		Example: `  lode ask "what happens when a token expires?"
  lode ask --continue "and who refreshes it?"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			question, err := c.taskIn(args, "question", f)
			if err != nil {
				return err
			}
			return c.work(cmd.Context(), question, f)
		},
	}
	c.projectFlags(cmd)
	c.remoteFlags(cmd)
	f.addWorkFlags(cmd)
	c.outputFlags(cmd)
	addWebFlags(cmd)
	f.addSessionFlags(cmd)
	return cmd
}
