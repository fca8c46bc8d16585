package main

import (
	"os"
	"slices"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
)

// attend has the console answer approvals and questions.
func (c *cli) attend(flags *agentFlags) (err error) {
	flags.Approver, err = c.approver(*flags)
	if asker, ok := flags.Approver.(*console.Asker); ok {
		flags.Ask = asker.Ask
	}
	return err
}

// approver answers what the mode leaves open.
func (c *cli) approver(flags agentFlags) (approve.Approver, error) {
	safety := flags.Rules.Safety
	switch {
	case flags.defersApprovals():
		return console.Deferring{}, nil
	case term.IsTerminal(c.stdin) && term.IsTerminal(c.stderr):
		return console.NewAsker(c.stdin.(*os.File), c.stderr, !c.json && !c.quiet), nil
	case term.IsTerminal(c.stdin): // a question must not vanish into a redirected stderr
		return console.NewAsker(c.stdin.(*os.File), c.stdin.(*os.File), false), nil
	case flags.Rules.ReadOnly || flags.safety.drafts: // these can do their work without any approval
	case safety.Mode == approve.Default && !flags.safety.isGiven("permission") && slices.ContainsFunc([]string{"edit", "write", "bash"}, safety.Offers):
		ways := "pass --yes to allow them all, or choose a --permission"
		if flags.session.canDefer {
			ways += ", or --defer-approvals"
		}
		return nil, usageErrorf("edits and commands need approval, and stdin is no terminal to ask on: %s", ways)
	}
	return &console.Unattended{}, nil
}
