package start

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/render"
	"github.com/lode/lode/retrieve/opensearch"
)

type indexOptions struct {
	*cli.Env
	status, rebuild bool
	publish, commit string
}

func newIndex(env *cli.Env) *cobra.Command {
	o := &indexOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "index",
		Short:   "Build or update the index",
		Long:    "Build or update the index. Every search does this too; here you see what was indexed, and what was skipped.",
		Example: "  lode index\n  lode index --status\n  lode index --embedder ollama:nomic-embed-text\n  lode index --publish https://search.example.com:9200",
		RunE:    o.run,
	}
	o.SettingFlags(cmd, "embedder", "embedder_url", "repo_name")
	o.ForceFlag(cmd)
	cmd.Flags().Lookup("force").Usage += "; with --publish, replace a later commit"
	cmd.Flags().BoolVar(&o.status, "status", false, "describe the index without updating it")
	cmd.Flags().BoolVar(&o.rebuild, "rebuild", false, "index every file again")
	cmd.Flags().StringVar(&o.publish, "publish", "", "send the current commit to the OpenSearch cluster at `URL`, for the team to search")
	cmd.Flags().StringVar(&o.commit, "commit", "HEAD", "publish this `REVISION`")
	o.JSONFlag(cmd)
	return cmd
}

func (o *indexOptions) run(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return cli.UsageErrorf("index takes no arguments: name a folder with -C")
	case o.status && o.rebuild:
		return cli.UsageErrorf("--status and --rebuild cannot be used together")
	case o.Given("publish") && (o.status || o.rebuild):
		return cli.UsageErrorf("--publish cannot be used with --status or --rebuild")
	case o.Given("publish"):
		return o.publishCommit(cmd.Context())
	case o.Given("commit") || o.Given("repo-name"):
		return cli.UsageErrorf("--commit and --repo-name go with --publish")
	}
	retrieval := o.Retrieval()
	retrieval.Insist = !o.status
	project, err := project.Open(o.Dir, retrieval)
	if err != nil {
		return err
	}
	began := time.Now()
	var st index.Status
	if o.status {
		st, err = project.Index.Status(cmd.Context())
	} else {
		st, err = o.buildIndex(cmd.Context(), project.Index)
	}
	if err == nil {
		st.Skipped = append(st.Skipped, project.Index.IgnoredClones(cmd.Context())...)
	}
	o.Status.Clear()
	switch {
	case err != nil:
		return err
	case o.JSON:
		return o.PrintJSON(struct {
			index.Status
			Seconds float64 `json:"seconds"`
		}{st, time.Since(began).Round(time.Millisecond).Seconds()})
	case o.status:
		render.IndexStatus(o.Out, st)
	default:
		render.IndexSummary(o.Out, st, time.Since(began))
	}
	return nil
}

// buildIndex does without the default embedder if it must, but not without one that the user named.
func (o *indexOptions) buildIndex(ctx context.Context, ix *index.Index) (index.Status, error) {
	update := ix.Update
	if o.rebuild {
		update = ix.Rebuild
	}
	snapshot, err := update(ctx)
	if err != nil {
		return index.Status{}, err
	}
	defer snapshot.Close()
	switch err := snapshot.Embed(ctx); {
	case err == nil || errors.Is(err, index.ErrNoEmbedder):
	case errors.Is(err, index.ErrNoVectors) && o.Retrieval().EmbedderName() == embed.Default:
		o.Notice("indexed for BM25 only; " + err.Error())
	default:
		return index.Status{}, err
	}
	return snapshot.Status(), nil
}

func (o *indexOptions) publishCommit(ctx context.Context) error {
	retrieval := o.Retrieval()
	retrieval.Remote, retrieval.Insist = o.publish, true
	if !retrieval.HasRemote() {
		return cli.UsageErrorf("--publish wants the address of a cluster, as in https://HOST:9200")
	}
	began := time.Now()
	receipt, err := project.Publish(ctx, o.Dir, o.commit, retrieval)
	took := time.Since(began).Round(time.Millisecond)
	o.Status.Clear()
	switch {
	case err != nil:
		return err
	case o.JSON:
		return o.PrintJSON(struct {
			opensearch.Receipt
			Seconds float64 `json:"seconds"`
		}{receipt, took.Seconds()})
	case receipt.Superseded:
		_, err = fmt.Fprintf(o.Out, "Left %s at %.7s, a later commit that was published meanwhile\n", term.CleanLine(receipt.Name), term.CleanLine(receipt.Commit))
	default:
		_, err = fmt.Fprintf(o.Out, "Published %s at %.7s: %s, %s in %s (%d sent, %d removed)\n", receipt.Name, receipt.Commit,
			amount.Of(receipt.Files, "file"), amount.Of(receipt.Chunks, "chunk"), took, receipt.Sent, receipt.Removed)
	}
	return err
}
