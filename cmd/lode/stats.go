package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/ui/console"
)

func (c *cli) statsCommand() *cobra.Command {
	var filter stats.Filter
	var all *bool
	cmd := &cobra.Command{
		Use:   "stats [SESSION]",
		Short: "Show how runs went, and where their tokens went",
		Long: `Show the runs in this folder and below it: their outcome, time, iterations,
retries and fallbacks, and their tokens by step and by source. With a session's
id, or the start of one, show that session alone, wherever it ran.`,
		Example: "  lode stats --last 1\n  lode stats --all --json",
		Args:    takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := c.checkDir(); err != nil {
				return err
			}
			if len(args) == 1 {
				filter.Session = args[0]
			} else if !*all {
				filter.Folder = c.dir
			}
			return c.showStats(filter)
		},
	}
	all = allFlag(cmd, otherProjects)
	cmd.Flags().Var(newLimit(&filter.Last, 0), "last", "show only the newest `N` runs")
	c.jsonFlag(cmd)
	return cmd
}

func (c *cli) showStats(filter stats.Filter) error {
	report, err := app.Stats(filter)
	if err != nil {
		return err
	}
	for _, problem := range report.Skipped {
		c.notice("left out: " + problem)
	}
	switch none := len(report.Runs) == 0; {
	case none && filter.Session != "" && len(report.Skipped) > 0:
		return errors.New("that session's journal cannot be read")
	case none && filter.Session != "":
		return usageErrorf("there is no session %q: `lode stats --all` lists them", filter.Session)
	case c.json:
		return c.printJSON(report)
	case none && filter.Folder != "":
		c.notice("there are no runs in this folder yet; --all shows those of every project")
	case none:
		c.notice("there are no runs yet")
	default:
		console.Stats(c.stdout, report)
	}
	return nil
}
