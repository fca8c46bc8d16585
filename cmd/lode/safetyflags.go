package main

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/console"
	"github.com/lode/lode/internal/term"
)

type safetyFlags struct{ yes bool }

func (f *agentFlags) addSafetyFlags(cmd *cobra.Command) {
	if f.Rules.ReadOnly {
		cmd.Flags().BoolVarP(&f.safety.yes, "yes", "y", false, "let the model read files that may hold secrets without asking")
		return
	}
	cmd.Flags().BoolVarP(&f.safety.yes, "yes", "y", false, "allow every edit and command without asking")
	cmd.Flags().Var(newTimeout(&f.CommandTimeout, 2*time.Minute), "command-timeout", "stop each of the model's commands after this long")
}

func (c *cli) applySafety(flags *agentFlags) (err error) {
	flags.Approver, err = c.approver(*flags)
	return err
}

func (c *cli) approver(flags agentFlags) (agent.Approver, error) {
	switch {
	case flags.safety.yes:
		return agent.Always{Allowed: true}, nil
	case term.IsTerminal(c.stdin) && term.IsTerminal(c.stderr):
		return console.NewAsker(c.stdin, c.stderr, !flags.json && !flags.quiet), nil
	case term.IsTerminal(c.stdin): // a question must not vanish into a redirected stderr
		return console.NewAsker(c.stdin, c.stdin.(io.Writer), false), nil
	case flags.Rules.ReadOnly:
		return agent.Always{Reason: "this file may hold secrets; answer without it"}, nil
	}
	return nil, usageErrorf("edits and commands need approval, and stdin is no terminal to ask on: pass --yes to allow them all")
}
