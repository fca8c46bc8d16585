package main

import (
	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/console"
)

func (c *cli) subagentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "subagents ID", Short: "List a session's subagents",
		Long:    "List a session's subagents. Their ids, such as k3f.1, work with show, export and abort.",
		Example: "  lode sessions subagents k3f\n  lode sessions abort k3f.1",
	}
	asJSON := jsonFlag(cmd)
	return onSession(cmd, 1, 1, func(saved session.Saved, _ []string) error {
		list, err := saved.Subagents()
		switch {
		case err != nil:
			return err
		case *asJSON:
			return c.printJSON(map[string]any{"id": saved.ID, "subagents": list})
		case len(list) == 0:
			c.notice("the session has no subagents")
		default:
			console.Subagents(c.stdout, list)
		}
		return nil
	})
}
