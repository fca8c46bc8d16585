package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/app"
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

// outputFlags adds those of every command that shows an agent at work.
func (c *cli) outputFlags(cmd *cobra.Command) {
	c.jsonFlag(cmd)
	cmd.Flags().BoolVarP(&c.quiet, "quiet", "q", false, "print only the result, and no progress")
}

func yesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "approve without asking")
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

func modelFlags(cmd *cobra.Command, name, baseURL *string) {
	cmd.Flags().StringVarP(name, "model", "m", "", "the model, as `PROVIDER:NAME` (default: the first that is set up)")
	cmd.Flags().StringVar(baseURL, "base-url", "", "another `URL` for that model's provider")
}

func toolsFlag(cmd *cobra.Command, names *[]string, which string) {
	cmd.Flags().StringSliceVar(names, "tools", nil, "offer the tools of these `NAMES`; "+which)
}

func sandboxFlags(cmd *cobra.Command, sandbox *app.Sandbox, limit *time.Duration) {
	flags := cmd.Flags()
	flags.StringVar(&sandbox.Kind, "sandbox", "kernel", "run commands in a sandbox of this `KIND`: kernel, docker, podman or none")
	flags.StringVar(&sandbox.Image, "image", "", "the `IMAGE` for --sandbox docker or podman")
	flags.Var(newTimeout(limit, 2*time.Minute), "command-timeout", "stop each command after this `TIME`")
}

func (c *cli) embedderFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.retrieval.Embedder, "embedder", "", "`NAME` of the embedder: default, none, ollama:MODEL, openai:MODEL, or a Model2Vec folder or owner/name")
}

// folderFlags adds the flags of every command that opens an index.
func (c *cli) folderFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.retrieval.Force, "force", false, "index the folder even if it is the home folder or /")
}

// embedderFlags adds those of every command that needs vectors too.
func (c *cli) embedderFlags(cmd *cobra.Command) {
	c.folderFlags(cmd)
	c.embedderFlag(cmd)
	cmd.Flags().StringVar(&c.retrieval.EmbedderURL, "embedder-url", "", "`URL` of the embedder's server")
}

// projectFlags adds those of every command that searches.
func (c *cli) projectFlags(cmd *cobra.Command) {
	c.embedderFlags(cmd)
	cmd.Flags().StringVar(&c.retrieval.Rerank, "rerank", "", "order results by `METHOD`: none, features or cross-encoder (default: features)")
	cmd.Flags().StringVar(&c.retrieval.RerankURL, "rerank-url", "", "`URL` of a /v1/rerank server, in place of the cross-encoder")
	cmd.Flags().StringVar(&c.retrieval.RerankModel, "rerank-model", "", "`NAME` of the model to ask that server for")
}

// remoteFlags adds those of every command that can search a team's repositories.
func (c *cli) remoteFlags(cmd *cobra.Command) {
	c.remoteFlag(cmd)
	c.repoNameFlag(cmd)
}

func (c *cli) remoteFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.retrieval.Remote, "remote", "", "`URL` of the OpenSearch cluster that has the team's repositories, or off")
}

func (c *cli) repoNameFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.retrieval.RepoName, "repo-name", "", "`NAME` that this repository is published under (default: from its origin)")
}

// requestFlags adds the flags that narrow a search.
func requestFlags(cmd *cobra.Command, req *retrieve.Request) {
	flags := cmd.Flags()
	flags.StringVar((*string)(&req.Mode), "mode", string(retrieve.Hybrid), modeUsage)
	flags.StringArrayVarP(&req.Globs, "glob", "g", nil, "only paths that match `GLOB`; a leading ! leaves them out")
	flags.StringSliceVar(&req.Langs, "lang", nil, "only files in these `LANGUAGES`")
	flags.StringArrayVar(&req.Repos, "repo", nil, "with a remote, only repositories that match `GLOB`; . is this one, and a leading ! leaves them out")
}
