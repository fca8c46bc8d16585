package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

func (c *cli) configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show each setting, and where its value comes from",
		Long: `Show each setting, and where its value comes from. Keys are never shown.

A setting is named like its flag, with underscores. Each of these overrides the
one before: config.toml in LODE_HOME (~/.lode), .lode/config.toml in the project,
a variable such as LODE_MAX_TURNS, and a flag.`,
		Example: "  lode config\n  lode config --json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("config takes no arguments: to change a setting, edit config.toml in LODE_HOME (~/.lode)")
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error {
			if err := c.checkDir(); err != nil {
				return err
			}
			report := c.settings.Report()
			var err error
			if c.json {
				err = c.printJSON(report)
			} else {
				err = c.printSettings(report)
			}
			return cmp.Or(c.settingsFaults(), err)
		},
	}
	c.jsonFlag(cmd)
	return cmd
}

func (c *cli) settingsFaults() error {
	var faults []error
	for _, problem := range c.settings.Problems {
		faults = append(faults, usageError(problem))
	}
	return errors.Join(faults...)
}

func (c *cli) printSettings(report config.Report) error {
	var out strings.Builder
	fmt.Fprintf(&out, "User's file: %s\nProject:     %s (%s)\n\n", term.CleanLine(cmp.Or(report.UserFile, "none: there is no home folder")), term.CleanLine(report.Project.Dir), report.Project.Trust)
	out.WriteString(settingsTable(report.Values))
	if report.Unused != nil {
		out.WriteString("\nSet, but not in force beside those:\n" + settingsTable(report.Unused))
	}
	var profiles []config.Value
	for _, name := range slices.Sorted(maps.Keys(report.Profiles)) {
		p := report.Profiles[name]
		text := strings.Join(slices.Concat(strings.Fields(p.BaseURL+" "+p.Format+" "+p.KeyVariable), slices.Sorted(maps.Keys(p.Models))), " ")
		profiles = append(profiles, config.Value{Key: name, Text: text, Source: p.Source})
	}
	if profiles != nil {
		out.WriteString("\nProfiles:\n" + settingsTable(profiles))
	}
	if report.Servers != nil {
		out.WriteString("\nYour MCP servers:\n" + settingsTable(report.Servers))
	}
	if len(report.Logins) > 0 {
		fmt.Fprintf(&out, "\nLogged in to: %s\n", term.CleanLine(strings.Join(report.Logins, ", ")))
	}
	if covered := trustTable(report.Project); covered != "" && report.Project.Trust == config.Trusted {
		out.WriteString("\nTrusted:\n" + covered)
	} else if covered != "" {
		out.WriteString("\nIgnored until you run `lode trust`:\n" + covered)
	}
	_, err := fmt.Fprint(c.stdout, out.String())
	return err
}

func settingsTable(values []config.Value) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, v := range values {
		fmt.Fprintf(table, "%s\t%s\t%s\n", term.CleanLine(v.Key), term.CleanLine(cmp.Or(v.Text, "-")), term.CleanLine(v.Source))
	}
	_ = table.Flush() // it writes to memory
	return out.String()
}
