// Package setup has the commands that set lode up and check it: doctor, models, login, logout, config,
// trust, rules, skills and completion.
package setup

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/doctor"
	"github.com/lode/lode/internal/term"
)

// Commands returns those that the help lists under "Set up".
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{
		newDoctor(env), newModels(env), newLogin(env), newLogout(env),
		newConfig(env), newTrust(env), newRules(env), newSkills(env), newCompletion(),
	}
}

type doctorOptions struct {
	*cli.Env
	checks doctor.Options
}

func newDoctor(env *cli.Env) *cobra.Command {
	o := &doctorOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to fix what is wrong",
		Long: `Check the settings, keys, model, embedder, index, sandbox, git, MCP servers and
folders. It writes nothing, and without --request it spends no tokens of a hosted
model. It exits with 1 on a failure, and with 0 if there are only warnings.`,
		Example: "  lode doctor\n  lode doctor -m ollama:qwen3:8b --request\n  lode doctor --json",
		Args:    cli.Takes(0, 0),
		// A faulty setting is a finding here, and no reason to stop.
		Annotations: map[string]string{cli.LoadsOwnSettings: "true"},
		RunE:        o.run,
	}
	flags := cmd.Flags()
	o.SettingFlags(cmd, "model", "base_url")
	flags.BoolVar(&o.checks.Request, "request", false, "send each model and a hosted embedder one small request, which may cost money")
	flags.Var(cli.NewTimeout(&o.checks.Timeout, 0), "check-timeout", "give each check this `TIME` (default: from 15s to 3m)")
	o.JSONFlag(cmd)
	return cmd
}

func (o *doctorOptions) run(cmd *cobra.Command, _ []string) (err error) {
	if err := o.CheckDir(); err != nil {
		return err
	}
	o.checks.Flags = o.Overrides
	report := doctor.Examine(cmd.Context(), o.Dir, o.checks)
	switch {
	case cmd.Context().Err() != nil:
		return cmd.Context().Err()
	case o.JSON:
		err = o.PrintJSON(report)
	default:
		_, err = fmt.Fprint(o.Out, report.Text(term.NewStyle(o.Out)))
	}
	if err == nil && report.Failures > 0 {
		return cli.ErrSilent
	}
	return err
}

type skillsOptions struct{ *cli.Env }

func newSkills(env *cli.Env) *cobra.Command {
	o := &skillsOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "skills",
		Short: "List the skills and prompt templates, which run as /NAME",
		Long: `List the skills and prompt templates. The model loads a skill when a task calls
for it, and a task that begins with /NAME runs either kind.

A skill is skills/NAME/SKILL.md, and a template is commands/NAME.md, in ~/.lode,
~/.agents or ~/.claude, or in the .agents or .claude of a trusted project.`,
		Example: "  lode skills\n  lode run \"/code-review the last commit\"",
		Args:    cli.Takes(0, 0),
		RunE:    o.run,
	}
	o.JSONFlag(cmd)
	return cmd
}

func (o *skillsOptions) run(*cobra.Command, []string) error {
	library := app.OpenLibrary(o.Settings)
	if o.JSON {
		return o.PrintJSON(struct {
			Entries []skill.Entry   `json:"entries"`
			Skipped []skill.Problem `json:"skipped"`
			Ignored []string        `json:"ignored"`
		}{library.Entries, append([]skill.Problem{}, library.Problems...), library.Ignored()})
	}
	for _, notice := range library.Notices() {
		o.Notice(notice)
	}
	table := tabwriter.NewWriter(o.Out, 0, 0, 2, ' ', 0)
	for _, e := range library.Commands() {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", term.CleanLine(strings.TrimSpace("/"+e.Name+" "+e.Hint)), e.Kind, e.Source, term.CleanLine(e.Summary()))
	}
	return table.Flush()
}
