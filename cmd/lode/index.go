package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/render"
)

func (c *cli) indexCommand() *cobra.Command {
	var status, rebuild, asJSON bool
	cmd := &cobra.Command{
		Use:     "index",
		Short:   "Build or update the index",
		Long:    "Build or update the index. Every search does this too; here you see what was indexed, and what was skipped.",
		Example: "  lode index\n  lode index --status\n  lode index --embedder ollama:nomic-embed-text",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0:
				return usageErrorf("index takes no arguments: name a folder with -C")
			case status && rebuild:
				return usageErrorf("--status and --rebuild cannot be used together")
			}
			c.retrieval.Insist = !status
			project, err := c.openProject()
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
			case asJSON:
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
	c.embedderFlags(cmd)
	cmd.Flags().BoolVar(&status, "status", false, "describe the index without updating it")
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "index every file again")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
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
	case errors.Is(err, index.ErrNoVectors) && c.retrieval.EmbedderName() == embed.Default:
		c.notice("indexed for BM25 only; " + err.Error())
	default:
		return index.Status{}, err
	}
	return snapshot.Status(), nil
}
