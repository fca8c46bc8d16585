package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/approve"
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
	toolsFlag(cmd, &safety.Tools, "only these")
	flags.StringSliceVar(&safety.Exclude, "exclude-tools", nil, "keep the tools of these `NAMES` from the model")
	flags.BoolVar(&safety.NoTools, "no-tools", false, "give the model no tools")
	yesFlag(cmd, &f.safety.yes)
	if !f.Rules.ReadOnly {
		flags.StringVar(&f.safety.permission, "permission", "", "the `MODE` of approvals: default, accept-edits, plan (only read) or bypass (as --yes)")
		sandboxFlags(cmd, &f.Sandbox, &f.CommandTimeout)
	}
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
		return usageError(err)
	case len(safety.Tools) == 0 && f.safety.isGiven("tools"):
		return usageErrorf("--tools is empty: use --no-tools to give the model none")
	case len(safety.Tools) > 0 && safety.NoTools:
		return usageErrorf("--tools and --no-tools cannot be used together")
	}
	return nil
}

func (f safetyFlags) isGiven(flag string) bool { return f.given != nil && f.given(flag) }

func (f safetyFlags) mode() (approve.Mode, error) {
	mode, err := approve.ParseMode(cmp.Or(f.permission, string(approve.Default)))
	switch {
	case err != nil:
		return "", usageError(err)
	case !f.yes:
		return mode, nil
	case mode != approve.Bypass && f.isGiven("permission"):
		return "", usageErrorf("--yes means --permission bypass, and cannot be used with --permission %s", mode)
	}
	return approve.Bypass, nil
}
