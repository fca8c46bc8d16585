package main

import (
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/retrieve/opensearch"
)

func (c *cli) remoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remote",
		Short:   "List or remove the repositories published on a team's cluster",
		Long:    "List or remove the repositories published on a team's OpenSearch cluster.\n`lode index --publish URL` adds one.",
		Example: "  lode remote list --remote https://search.example.com:9200\n  lode remote remove shop/legacy",
	}
	cmd.AddCommand(c.remoteListCommand(), c.remoteRemoveCommand())
	return needsCommand(cmd)
}

func (c *cli) remoteListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the published repositories",
		Example: "  lode remote list --remote https://search.example.com:9200",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, err := c.Retrieval().Cluster()
			if err != nil {
				return err
			}
			repositories, err := cluster.List(cmd.Context())
			switch {
			case err != nil:
				return err
			case c.json:
				return c.printJSON(map[string]any{"repositories": repositories})
			case len(repositories) == 0:
				c.notice("nothing is published; `lode index --publish URL` does that")
				return nil
			}
			table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "REPOSITORY\tCOMMIT\tFILES\tCHUNKS\tPUBLISHED")
			for _, r := range repositories {
				fmt.Fprintf(table, "%s\t%.7s\t%d\t%d\t%s\n", term.CleanLine(r.Name), term.CleanLine(r.Commit), r.Files, r.Chunks, r.Published.Local().Format("2006-01-02 15:04"))
			}
			return table.Flush()
		},
	}
	c.SettingFlags(cmd, "remote")
	c.jsonFlag(cmd)
	return cmd
}

func (c *cli) remoteRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Take a repository out of the team's searches, and delete its documents",
		Example: "  lode remote remove shop/legacy",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, err := c.Retrieval().Cluster()
			if err != nil {
				return err
			}
			if err := cluster.Remove(cmd.Context(), args[0]); err != nil {
				return err
			}
			return c.print(map[string]any{"removed": args[0]}, "Removed "+term.CleanLine(args[0]))
		},
	}
	c.SettingFlags(cmd, "remote")
	c.jsonFlag(cmd)
	return cmd
}

func (c *cli) publish(ctx context.Context, address, revision string) error {
	retrieval := c.Retrieval()
	retrieval.Remote, retrieval.Insist = address, true
	if !retrieval.HasRemote() {
		return usageErrorf("--publish wants the address of a cluster, as in https://HOST:9200")
	}
	began := time.Now()
	receipt, err := project.Publish(ctx, c.dir, revision, retrieval)
	took := time.Since(began).Round(time.Millisecond)
	switch c.status.Clear(); {
	case err != nil:
		return err
	case c.json:
		return c.printJSON(struct {
			opensearch.Receipt
			Seconds float64 `json:"seconds"`
		}{receipt, took.Seconds()})
	case receipt.Superseded:
		_, err = fmt.Fprintf(c.stdout, "Left %s at %.7s, a later commit that was published meanwhile\n", term.CleanLine(receipt.Name), term.CleanLine(receipt.Commit))
	default:
		_, err = fmt.Fprintf(c.stdout, "Published %s at %.7s: %s, %s in %s (%d sent, %d removed)\n", receipt.Name, receipt.Commit,
			amount.Of(receipt.Files, "file"), amount.Of(receipt.Chunks, "chunk"), took, receipt.Sent, receipt.Removed)
	}
	return err
}
