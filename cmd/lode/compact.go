package main

import (
	"errors"
	"fmt"

	"github.com/lode/lode/internal/config"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
)

func (c *cli) compactCommand() *cobra.Command {
	f := &agentFlags{cli: c, ReadOnly: true}
	cmd := &cobra.Command{
		Use:   "compact ID [DIRECTION]",
		Short: "Replace a session's messages with a summary, to free its window",
		Long: `Have the session's model summarise it, and print the summary. A direction says
what comes next, so that the summary keeps what that needs. The task, the plan
and the list of changed files stay as they are, and the journal keeps everything.`,
		Example: `  lode sessions compact k3f
  lode sessions compact k3f "implement the design we chose"`,
	}
	c.SettingFlags(cmd, config.Keys(config.ModelGroup)...)
	c.jsonFlag(cmd)
	return onSession(cmd, 1, many, func(saved session.Saved, args []string) (err error) {
		direction := ""
		if len(args) > 0 {
			if direction, err = c.text(args, "direction"); err != nil {
				return err
			}
		}
		f.Journal, c.values.Retrieval = saved.Path, "hybrid" // unless the session kept another
		return f.Converse(cmd.Context(), func(conversation *app.Conversation) error {
			result, err := conversation.Compact(cmd.Context(), direction)
			switch {
			case errors.Is(err, compact.ErrLongDirection):
				return usageErrorf("%v", err)
			case errors.Is(err, compact.ErrRejected):
				return fmt.Errorf("%s; try again, or name another model with -m", term.CleanLine(err.Error()))
			case err == nil:
				f.Renderer()(result)
			}
			return err
		})
	})
}
