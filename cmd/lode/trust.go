package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

func (c *cli) trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Let a project's own settings, servers and skills take effect",
		Long: `Let the project's .lode/config.toml name commands and endpoints, and loosen
permissions; let its .mcp.json start servers; and use the skills, agents and
commands in its .agents and .claude folders. "lode config" lists them: read them
first. Trust lapses when any of them changes.`,
		Example: "  lode trust\n  lode trust --revoke",
		Args:    takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				if !filepath.IsAbs(args[0]) {
					args[0] = filepath.Join(c.dir, args[0])
				}
				c.dir = args[0]
				c.settings = config.Load(c.dir, nil)
			}
			change := c.grantTrust
			if revoke {
				change = c.revokeTrust
			}
			message, err := change()
			if err != nil {
				return err
			} else if c.json {
				return c.printJSON(c.settings.Report().Project)
			}
			_, err = fmt.Fprint(c.stdout, message)
			return err
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take trust away")
	c.jsonFlag(cmd)
	return cmd
}

func (c *cli) grantTrust() (string, error) {
	project := &c.settings.Project
	if err := cmp.Or(c.checkDir(), c.settingsFaults()); err != nil {
		return "", err
	}
	if err := project.Grant(); err != nil {
		return "", err
	}
	message := fmt.Sprintf("Trusted %s until its settings, servers or skills change.", term.CleanLine(project.Dir))
	covered := trustTable(c.settings.Report().Project)
	if covered == "" {
		return message + " It has none that need trust.\n", nil
	}
	return message + " Now in force:\n" + covered, nil
}

// trustTable shows all that needs trust in a project.
func trustTable(project config.ProjectReport) string {
	table := settingsTable(project.Guarded)
	for _, h := range project.Holdings {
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

func (c *cli) revokeTrust() (string, error) {
	had, err := c.settings.Project.Revoke()
	if !had {
		return term.CleanLine(c.settings.Project.Dir) + " was not trusted.\n", cmp.Or(err, c.checkDir())
	}
	return term.CleanLine(c.settings.Project.Dir) + " is no longer trusted.\n", err
}
