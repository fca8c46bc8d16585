package connect

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/term"
)

func newRemote(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remote",
		Short:   "List or remove the repositories published on a team's cluster",
		Long:    "List or remove the repositories published on a team's OpenSearch cluster.\n`lode index --publish URL` adds one.",
		Example: "  lode remote list --remote https://search.example.com:9200\n  lode remote remove shop/legacy",
	}
	cmd.AddCommand(newRemoteList(env), newRemoteRemove(env))
	return cli.NeedsCommand(cmd)
}

type remoteListOptions struct{ *cli.Env }

func newRemoteList(env *cli.Env) *cobra.Command {
	o := &remoteListOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the published repositories",
		Example: "  lode remote list --remote https://search.example.com:9200",
		Args:    cli.Takes(0, 0),
		RunE:    o.run,
	}
	o.SettingFlags(cmd, "remote")
	o.JSONFlag(cmd)
	return cmd
}

func (o *remoteListOptions) run(cmd *cobra.Command, _ []string) error {
	cluster, err := o.Retrieval().Cluster()
	if err != nil {
		return err
	}
	repositories, err := cluster.List(cmd.Context())
	switch {
	case err != nil:
		return err
	case o.JSON:
		return o.PrintJSON(map[string]any{"repositories": repositories})
	case len(repositories) == 0:
		o.Notice("nothing is published; `lode index --publish URL` does that")
		return nil
	}
	table := tabwriter.NewWriter(o.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "REPOSITORY\tCOMMIT\tFILES\tCHUNKS\tPUBLISHED")
	for _, r := range repositories {
		fmt.Fprintf(table, "%s\t%.7s\t%d\t%d\t%s\n",
			term.CleanLine(r.Name), term.CleanLine(r.Commit), r.Files, r.Chunks, r.Published.Local().Format("2006-01-02 15:04"))
	}
	return table.Flush()
}

type remoteRemoveOptions struct{ *cli.Env }

func newRemoteRemove(env *cli.Env) *cobra.Command {
	o := &remoteRemoveOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Take a repository out of the team's searches, and delete its documents",
		Example: "  lode remote remove shop/legacy",
		Args:    cli.Takes(1, 1),
		RunE:    o.run,
	}
	o.SettingFlags(cmd, "remote")
	o.JSONFlag(cmd)
	return cmd
}

func (o *remoteRemoveOptions) run(cmd *cobra.Command, args []string) error {
	cluster, err := o.Retrieval().Cluster()
	if err != nil {
		return err
	}
	if err := cluster.Remove(cmd.Context(), args[0]); err != nil {
		return err
	}
	return o.Print(map[string]any{"removed": args[0]}, "Removed "+term.CleanLine(args[0]))
}
