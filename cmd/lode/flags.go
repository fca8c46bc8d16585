package main

import (
	"github.com/lode/lode/internal/config"

	"github.com/spf13/cobra"

	"github.com/lode/lode/retrieve"
)

// A flag that several commands take is defined once, so that it means the same in each.

const (
	modeUsage          = "search by `MODE`: hybrid, bm25 or dense"
	severalAreCompared = "; several, with commas between, are compared"
	otherProjects      = "those of other projects"
)

func (c *cli) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON, one object a line")
}

func allFlag(cmd *cobra.Command, also string) *bool {
	return cmd.Flags().Bool("all", false, "list all; also "+also)
}

func limitFlag(cmd *cobra.Command, n *int, byDefault int) {
	cmd.Flags().VarP(newLimit(n, byDefault), "limit", "k", "show at most `N` results")
}

func tokensFlag(cmd *cobra.Command, n *int) {
	cmd.Flags().Var(newLimit(n, 4000), "tokens", "print at most `N` tokens")
}

// requestFlags adds the flags that narrow a search.
func requestFlags(cmd *cobra.Command, req *retrieve.Request) {
	flags := cmd.Flags()
	flags.StringVar((*string)(&req.Mode), "mode", string(retrieve.Hybrid), modeUsage)
	flags.StringArrayVarP(&req.Globs, "glob", "g", nil, "only paths that match `GLOB`; a leading ! leaves them out")
	flags.StringSliceVar(&req.Langs, "lang", nil, "only files in these `LANGUAGES`")
	flags.StringArrayVar(&req.Repos, "repo", nil, "with a remote, only repositories that match `GLOB`; . is this one, and a leading ! leaves them out")
}

func (c *cli) forceFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.force, "force", false, "index the folder even if it is the home folder or /")
}

func (c *cli) searchFlags(cmd *cobra.Command) {
	c.SettingFlags(cmd, config.SearchKeys()...)
	c.forceFlag(cmd)
}
