package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

func (c *cli) trustCommand() *cobra.Command {
	var revoke, asJSON bool
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Let a project's settings name commands and endpoints, and loosen permissions",
		Long: `Let the project's .lode/config.toml name commands and endpoints, and loosen
permissions. Read the file first. Trust lapses when it changes.`,
		Example: "  lode trust\n  lode trust --revoke",
		Args:    cobra.MaximumNArgs(1),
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
			} else if asJSON {
				return c.printJSON(c.settings.Report().Project)
			}
			_, err = fmt.Fprint(c.stdout, message)
			return err
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take trust away")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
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
	message := fmt.Sprintf("Trusted %s until its settings change.", term.CleanLine(project.Dir))
	if project.Guarded == nil {
		return message + " It has none that need trust.\n", nil
	}
	return message + " Now in force:\n" + settingsTable(c.settings.Report().Project.Guarded), nil
}

func (c *cli) revokeTrust() (string, error) {
	had, err := c.settings.Project.Revoke()
	if !had {
		return term.CleanLine(c.settings.Project.Dir) + " was not trusted.\n", cmp.Or(err, c.checkDir())
	}
	return term.CleanLine(c.settings.Project.Dir) + " is no longer trusted.\n", err
}
