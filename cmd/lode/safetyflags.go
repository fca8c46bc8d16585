package main

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/console"
	"github.com/lode/lode/internal/term"
)

type safetyFlags struct {
	yes        bool
	permission string
	drafts     bool // a plan, for which nothing but a secret needs approval
	given      func(flag string) bool
}

func (f *agentFlags) addSafetyFlags(cmd *cobra.Command) {
	flags, safety := cmd.Flags(), &f.Rules.Safety
	f.safety.given = flags.Changed
	flags.StringSliceVar(&safety.Tools, "tools", nil, "give the model only the tools of these `NAMES`, separated by commas")
	flags.StringSliceVar(&safety.Exclude, "exclude-tools", nil, "keep the tools of these `NAMES` from the model")
	flags.BoolVar(&safety.NoTools, "no-tools", false, "give the model no tools")
	if f.Rules.ReadOnly {
		flags.BoolVarP(&f.safety.yes, "yes", "y", false, "let the model read files that may hold secrets, and use the web if it is set up, without asking")
		return
	}
	flags.StringVar(&f.safety.permission, "permission", "", "the `MODE` of approvals: default, accept-edits, plan (only read) or bypass")
	flags.BoolVarP(&f.safety.yes, "yes", "y", false, "allow every edit and sandboxed command without asking, as --permission bypass")
	flags.StringVar(&f.Sandbox.Kind, "sandbox", "kernel", "run commands in a sandbox of this `KIND`: kernel, docker, podman or none")
	flags.StringVar(&f.Sandbox.Image, "image", "", "the `IMAGE` for --sandbox docker or podman")
	flags.Var(newTimeout(&f.CommandTimeout, 2*time.Minute), "command-timeout", "stop each of the model's commands after this long")
}

func (c *cli) applySafety(flags *agentFlags) error {
	if err := flags.settleSafety(); err != nil {
		return err
	}
	return c.attend(flags)
}

func (f *agentFlags) settleSafety() (err error) {
	safety := &f.Rules.Safety
	if safety.Mode, err = f.safety.mode(); err != nil {
		return err
	}
	for _, names := range [][]string{safety.Tools, safety.Exclude} {
		for i := range names {
			names[i] = strings.TrimSpace(names[i])
		}
	}
	switch err := cmp.Or(safety.Check(), f.Sandbox.Check()); {
	case err != nil:
		return usageError{err}
	case len(safety.Tools) == 0 && f.safety.isGiven("tools"):
		return usageErrorf("--tools is empty: use --no-tools to give the model none")
	case len(safety.Tools) > 0 && safety.NoTools:
		return usageErrorf("--tools and --no-tools cannot be used together")
	}
	return nil
}

// attend has the console answer approvals and questions.
func (c *cli) attend(flags *agentFlags) (err error) {
	flags.Approver, err = c.approver(*flags)
	if asker, ok := flags.Approver.(*console.Asker); ok {
		flags.Ask = asker.Ask
	}
	return err
}

func (f safetyFlags) isGiven(flag string) bool { return f.given != nil && f.given(flag) }

func (f safetyFlags) mode() (agent.Mode, error) {
	mode, err := agent.ParseMode(cmp.Or(f.permission, string(agent.Default)))
	switch {
	case err != nil:
		return "", usageError{err}
	case !f.yes:
		return mode, nil
	case mode != agent.Bypass && f.isGiven("permission"):
		return "", usageErrorf("--yes means --permission bypass, and cannot be used with --permission %s", mode)
	}
	return agent.Bypass, nil
}

// approver answers what the mode leaves open.
func (c *cli) approver(flags agentFlags) (agent.Approver, error) {
	safety := flags.Rules.Safety
	switch {
	case flags.defersApprovals():
		return console.Deferring{}, nil
	case term.IsTerminal(c.stdin) && term.IsTerminal(c.stderr):
		return console.NewAsker(c.stdin.(*os.File), c.stderr, !flags.json && !flags.quiet), nil
	case term.IsTerminal(c.stdin): // a question must not vanish into a redirected stderr
		return console.NewAsker(c.stdin.(*os.File), c.stdin.(*os.File), false), nil
	case flags.Rules.ReadOnly || flags.safety.drafts: // these can do their work without any approval
	case safety.Mode == agent.Default && !flags.safety.isGiven("permission") && slices.ContainsFunc([]string{"edit", "write", "bash"}, safety.Offers):
		return nil, usageErrorf("edits and commands need approval, and stdin is no terminal to ask on: pass --yes to allow them all, or choose a --permission, or --defer-approvals")
	}
	return &console.Unattended{}, nil
}
