package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/ui/render"
)

func (c *cli) indexCommand() *cobra.Command {
	var status, rebuild bool
	var publish, commit string
	cmd := &cobra.Command{
		Use:     "index",
		Short:   "Build or update the index",
		Long:    "Build or update the index. Every search does this too; here you see what was indexed, and what was skipped.",
		Example: "  lode index\n  lode index --status\n  lode index --embedder ollama:nomic-embed-text\n  lode index --publish https://search.example.com:9200",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0:
				return usageErrorf("index takes no arguments: name a folder with -C")
			case status && rebuild:
				return usageErrorf("--status and --rebuild cannot be used together")
			case cmd.Flags().Changed("publish") && (status || rebuild):
				return usageErrorf("--publish cannot be used with --status or --rebuild")
			case !cmd.Flags().Changed("publish") && (cmd.Flags().Changed("commit") || cmd.Flags().Changed("repo-name")):
				return usageErrorf("--commit and --repo-name go with --publish")
			}
			if cmd.Flags().Changed("publish") {
				return c.publish(cmd.Context(), publish, commit)
			}
			retrieval := c.Retrieval()
			retrieval.Insist = !status
			project, err := project.Open(c.dir, retrieval)
			if err != nil {
				return err
			}
			began := time.Now()
			var st index.Status
			if status {
				st, err = project.Index.Status(cmd.Context())
			} else {
				st, err = c.buildIndex(cmd.Context(), project.Index, rebuild)
			}
			switch c.status.Clear(); {
			case err != nil:
				return err
			case c.json:
				return c.printJSON(struct {
					index.Status
					Seconds float64 `json:"seconds"`
				}{st, time.Since(began).Round(time.Millisecond).Seconds()})
			case status:
				render.IndexStatus(c.stdout, st)
			default:
				render.IndexSummary(c.stdout, st, time.Since(began))
			}
			return nil
		},
	}
	c.SettingFlags(cmd, "embedder", "embedder_url", "repo_name")
	c.forceFlag(cmd)
	cmd.Flags().BoolVar(&status, "status", false, "describe the index without updating it")
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "index every file again")
	cmd.Flags().StringVar(&publish, "publish", "", "send the current commit to the OpenSearch cluster at `URL`, for the team to search")
	cmd.Flags().StringVar(&commit, "commit", "HEAD", "publish this `REVISION`")
	c.jsonFlag(cmd)
	return cmd
}

// buildIndex does without the default embedder if it must, but not without one that the user named.
func (c *cli) buildIndex(ctx context.Context, ix *index.Index, rebuild bool) (index.Status, error) {
	update := ix.Update
	if rebuild {
		update = ix.Rebuild
	}
	snapshot, err := update(ctx)
	if err != nil {
		return index.Status{}, err
	}
	defer snapshot.Close()
	switch err := snapshot.Embed(ctx); {
	case err == nil || errors.Is(err, index.ErrNoEmbedder):
	case errors.Is(err, index.ErrNoVectors) && c.Retrieval().EmbedderName() == embed.Default:
		c.notice("indexed for BM25 only; " + err.Error())
	default:
		return index.Status{}, err
	}
	return snapshot.Status(), nil
}
