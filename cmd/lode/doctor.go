package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/doctor"
	"github.com/lode/lode/internal/term"
)

func (c *cli) doctorCommand() *cobra.Command {
	var options doctor.Options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to fix what is wrong",
		Long: `Check the settings, keys, model, embedder, index, sandbox, git, MCP servers and
folders. It writes nothing, and without --request it spends no tokens of a hosted
model. It exits with 1 on a failure, and with 0 if there are only warnings.`,
		Example: "  lode doctor\n  lode doctor -m ollama:qwen3:8b --request\n  lode doctor --json",
		Args:    takes(0, 0),
		// A faulty setting is a finding here, and no reason to stop.
		Annotations: map[string]string{loadsOwnSettings: "true"},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := c.checkDir(); err != nil {
				return err
			}
			options.Flags = c.overrides
			report := doctor.Examine(cmd.Context(), c.dir, options)
			switch {
			case cmd.Context().Err() != nil:
				return cmd.Context().Err()
			case c.json:
				err = c.printJSON(report)
			default:
				_, err = fmt.Fprint(c.stdout, report.Text(term.NewStyle(c.stdout)))
			}
			if err == nil && report.Failures > 0 {
				return errSilent
			}
			return err
		},
	}
	flags := cmd.Flags()
	c.SettingFlags(cmd, "model", "base_url")
	flags.BoolVar(&options.Request, "request", false, "send each model and a hosted embedder one small request, which may cost money")
	flags.Var(newTimeout(&options.Timeout, 0), "check-timeout", "give each check this `TIME` (default: from 15s to 3m)")
	c.jsonFlag(cmd)
	return cmd
}
