package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
)

func (c *cli) skillsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "skills",
		Short: "List the skills and prompt templates, which run as /NAME",
		Long: `List the skills and prompt templates. The model loads a skill when a task calls
for it, and a task that begins with /NAME runs either kind.

A skill is skills/NAME/SKILL.md, and a template is commands/NAME.md, in ~/.lode,
~/.agents or ~/.claude, or in the .agents or .claude of a trusted project.`,
		Example: "  lode skills\n  lode run \"/code-review the last commit\"",
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			library := app.OpenLibrary(c.settings)
			if c.json {
				return c.printJSON(struct {
					Entries []skill.Entry   `json:"entries"`
					Skipped []skill.Problem `json:"skipped"`
					Ignored []string        `json:"ignored"`
				}{library.Entries, append([]skill.Problem{}, library.Problems...), library.Ignored()})
			}
			for _, notice := range library.Notices() {
				c.notice(notice)
			}
			table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
			for _, e := range library.Commands() {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", term.CleanLine(strings.TrimSpace("/"+e.Name+" "+e.Hint)), e.Kind, e.Source, term.CleanLine(e.Summary()))
			}
			return table.Flush()
		},
	}
	c.jsonFlag(cmd)
	return cmd
}
