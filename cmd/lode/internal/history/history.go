// Package history has the commands that look back at earlier work: diff, undo, redo, sessions, stats and memory.
package history

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/ui/console"
)

// Commands returns those that the help lists under "Look back".
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newDiff(env), newUndo(env), newRedo(env), newSessions(env), newStats(env), newMemory(env)}
}

const otherProjects = "those of other projects"

type statsOptions struct {
	*cli.Env
	filter stats.Filter
	all    bool
}

func newStats(env *cli.Env) *cobra.Command {
	o := &statsOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "stats [SESSION]",
		Short: "Show how runs went, and where their tokens went",
		Long: `Show the runs in this folder and below it: their outcome, time, iterations,
retries and fallbacks, and their tokens by step and by source. With a session's
id, or the start of one, show that session alone, wherever it ran.`,
		Example: "  lode stats --last 1\n  lode stats --all --json",
		Args:    cli.Takes(0, 1),
		RunE:    o.run,
	}
	cli.AllFlag(cmd, &o.all, otherProjects)
	cmd.Flags().Var(cli.NewLimit(&o.filter.Last, 0), "last", "show only the newest `N` runs")
	o.JSONFlag(cmd)
	return cmd
}

func (o *statsOptions) run(_ *cobra.Command, args []string) error {
	if err := o.CheckDir(); err != nil {
		return err
	}
	if len(args) == 1 {
		o.filter.Session = args[0]
	} else if !o.all {
		o.filter.Folder = o.Dir
	}
	return o.show(o.filter)
}

func (o *statsOptions) show(filter stats.Filter) error {
	report, err := app.Stats(filter)
	if err != nil {
		return err
	}
	for _, problem := range report.Skipped {
		o.Notice("left out: " + problem)
	}
	switch none := len(report.Runs) == 0; {
	case none && filter.Session != "" && len(report.Skipped) > 0:
		return errors.New("that session's journal cannot be read")
	case none && filter.Session != "":
		return cli.UsageErrorf("there is no session %q: `lode stats --all` lists them", filter.Session)
	case o.JSON:
		return o.PrintJSON(report)
	case none && filter.Folder != "":
		o.Notice("there are no runs in this folder yet; --all shows those of every project")
	case none:
		o.Notice("there are no runs yet")
	default:
		console.Stats(o.Out, report)
	}
	return nil
}
