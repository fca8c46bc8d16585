package main

import (
	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/config"
)

func (c *cli) askCommand() *cobra.Command {
	f := &agentFlags{cli: c, ReadOnly: true}
	cmd := &cobra.Command{
		Use:   "ask [QUESTION]",
		Short: "Answer a question about the code, with path:line citations",
		Long:  "Answer a question about the code, with path:line citations. The model can search\nand read, but cannot change a file or run a command. It asks before it reads a\nfile that may hold secrets, or uses the web.",
		Example: `  lode ask "what happens when a token expires?"
  lode ask --continue "and who refreshes it?"`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.Work(cmd.Context(), args, "question") },
	}
	keys := config.Keys(config.ModelGroup, config.ApprovalGroup, config.LimitGroup, config.RetrievalGroup, config.WebGroup)
	f.AddFlags(cmd, config.Without(keys, "permission")...)
	f.ResumeFlags(cmd)
	f.ApprovalFlags(cmd)
	return cmd
}
