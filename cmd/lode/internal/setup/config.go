package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

type configOptions struct{ *cli.Env }

func newConfig(env *cli.Env) *cobra.Command {
	o := &configOptions{Env: env}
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
		RunE: o.run,
	}
	o.JSONFlag(cmd)
	return cmd
}

func (o *configOptions) run(*cobra.Command, []string) error {
	if err := o.CheckDir(); err != nil {
		return err
	}
	report := o.Settings.Report()
	var err error
	if o.JSON {
		err = o.PrintJSON(report)
	} else {
		err = o.printSettings(report)
	}
	return cmp.Or(faults(o.Settings), err)
}

func (o *configOptions) printSettings(report config.Report) error {
	var out strings.Builder
	fmt.Fprintf(&out, "User's file: %s\nProject:     %s (%s)\n\n",
		term.CleanLine(cmp.Or(report.UserFile, "none: there is no home folder")), term.CleanLine(report.Project.Dir), report.Project.Trust)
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
	_, err := fmt.Fprint(o.Out, out.String())
	return err
}

type trustOptions struct {
	*cli.Env
	revoke bool
}

func newTrust(env *cli.Env) *cobra.Command {
	o := &trustOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Let a project's own settings, servers and skills take effect",
		Long: `Let the project's .lode/config.toml name commands and endpoints, and loosen
permissions; let its .mcp.json start servers; and use the skills, agents and
commands in its .agents and .claude folders. "lode config" lists them: read them
first. Trust lapses when any of them changes.`,
		Example: "  lode trust\n  lode trust --revoke",
		Args:    cli.Takes(0, 1),
		RunE:    o.run,
	}
	cmd.Flags().BoolVar(&o.revoke, "revoke", false, "take trust away")
	o.JSONFlag(cmd)
	return cmd
}

func (o *trustOptions) run(_ *cobra.Command, args []string) error {
	if len(args) == 1 {
		if !filepath.IsAbs(args[0]) {
			args[0] = filepath.Join(o.Dir, args[0])
		}
		o.Dir = args[0]
		o.Settings = config.Load(o.Dir, nil)
	}
	change := o.grantTrust
	if o.revoke {
		change = o.revokeTrust
	}
	message, err := change()
	if err != nil {
		return err
	} else if o.JSON {
		return o.PrintJSON(o.Settings.Report().Project)
	}
	_, err = fmt.Fprint(o.Out, message)
	return err
}

func (o *trustOptions) grantTrust() (string, error) {
	project := &o.Settings.Project
	if err := cmp.Or(o.CheckDir(), faults(o.Settings)); err != nil {
		return "", err
	}
	if err := project.Grant(); err != nil {
		return "", err
	}
	message := fmt.Sprintf("Trusted %s until its settings, servers or skills change.", term.CleanLine(project.Dir))
	covered := trustTable(o.Settings.Report().Project)
	if covered == "" {
		return message + " It has none that need trust.\n", nil
	}
	return message + " Now in force:\n" + covered, nil
}

func (o *trustOptions) revokeTrust() (string, error) {
	had, err := o.Settings.Project.Revoke()
	if !had {
		return term.CleanLine(o.Settings.Project.Dir) + " was not trusted.\n", cmp.Or(err, o.CheckDir())
	}
	return term.CleanLine(o.Settings.Project.Dir) + " is no longer trusted.\n", err
}

func faults(settings *config.Settings) error {
	var all []error
	for _, problem := range settings.Problems {
		all = append(all, cli.UsageError(problem))
	}
	return errors.Join(all...)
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

// trustTable shows all that needs trust in a project.
func trustTable(project config.ProjectReport) string {
	table := settingsTable(project.NeedsTrust)
	for _, h := range project.Files {
		line := h.Path
		if h.Changed && project.Trust == config.Lapsed {
			line += " (new or changed)"
		}
		if detail := cmp.Or(h.Problem, strings.Join(h.Names, ", ")); detail != "" {
			line += ": " + detail
		}
		table += term.CleanLine(line) + "\n"
	}
	return table
}
