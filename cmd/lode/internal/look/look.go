// Package look has the commands that read code and change nothing: context, symbol, outline and ask.
package look

import (
	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/internal/config"
)

// Commands returns those that the help lists under "Look at code".
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newContext(env), newSymbol(env), newOutline(env), newAsk(env)}
}

type askOptions struct{ task.Options }

func newAsk(env *cli.Env) *cobra.Command {
	o := &askOptions{Options: task.Options{Env: env, ReadOnly: true}}
	cmd := &cobra.Command{
		Use:   "ask [QUESTION]",
		Short: "Answer a question about the code, with path:line citations",
		Long:  "Answer a question about the code, with path:line citations. The model can search\nand read, but cannot change a file or run a command. It asks before it reads a\nfile that may hold secrets, or uses the web.",
		Example: `  lode ask "what happens when a token expires?"
  lode ask --continue "and who refreshes it?"`,
		RunE: o.run,
	}
	keys := config.Keys(config.ModelGroup, config.ApprovalGroup, config.LimitGroup, config.RetrievalGroup, config.WebGroup)
	o.AddFlags(cmd, config.Without(keys, "permission")...)
	o.ResumeFlags(cmd)
	o.ApprovalFlags(cmd)
	return cmd
}

func (o *askOptions) run(cmd *cobra.Command, args []string) error {
	return o.Work(cmd.Context(), args, "question")
}
