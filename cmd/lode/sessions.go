package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/ui/console"
)

func (c *cli) sessionsCommand() *cobra.Command {
	cmd := c.listSessionsCommand("sessions", "List, show, branch, steer and export saved sessions")
	cmd.Long = `List the project's saved sessions, the latest first. The commands below take a
session's id, or enough of its start. lode run --resume ID takes one up.`
	cmd.AddCommand(c.listSessionsCommand("list", "List the project's sessions, the latest first"), c.showSessionCommand(), c.treeCommand(), c.branchCommand(), c.exportCommand())
	cmd.AddCommand(c.compactCommand(), c.subagentsCommand())
	cmd.AddCommand(slices.Concat(c.messageCommands(), c.shelfCommands())...)
	return cmd
}

func (c *cli) listSessionsCommand(name, short string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Example: "  lode sessions list\n  lode sessions list --all --archived --json", Args: takes(0, 0)}
	all := allFlag(cmd, otherProjects)
	archived := cmd.Flags().Bool("archived", false, "list the archived ones")
	c.jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		dir, here := c.dir, config.Folders(c.dir)
		if *all {
			dir = ""
		}
		list, err := app.Sessions(dir, *archived)
		switch {
		case err != nil:
			return err
		case c.json:
			return c.printJSON(map[string]any{"sessions": list})
		case len(list) > 0:
			console.Sessions(c.stdout, list, here[len(here)-1])
		case *archived:
			c.notice("there are no such archived sessions")
		case *all:
			c.notice("there are no sessions yet")
		default:
			c.notice("this project has no sessions; --all lists those of every project")
		}
		return nil
	}
	return cmd
}

// onSession has cmd do work on the session that its first argument names, with the rest of them.
func onSession(cmd *cobra.Command, least, most int, work func(saved session.Saved, args []string) error) *cobra.Command {
	cmd.Args = takes(least, most)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		saved, err := app.FindSession(args[0])
		if err != nil {
			return err
		}
		return work(saved, args[1:])
	}
	return cmd
}

// shelfCommands are archive, restore and delete.
func (c *cli) shelfCommands() (commands []*cobra.Command) {
	add := func(name, short, did string, change func(session.Saved) (session.Saved, error)) {
		cmd := &cobra.Command{Use: name + " ID", Short: short, Example: "  lode sessions " + name + " k3f"}
		c.jsonFlag(cmd)
		commands = append(commands, onSession(cmd, 1, 1, func(saved session.Saved, _ []string) (err error) {
			if saved, err = change(saved); err != nil {
				return err
			} else if c.json {
				return c.printJSON(saved)
			}
			_, err = fmt.Fprintln(c.stdout, did, "session", saved.ID)
			return err
		}))
	}
	add("archive", "Put a session away, out of the list and of --continue", "Archived", func(s session.Saved) (session.Saved, error) { return app.ArchiveSession(s, true) })
	add("restore", "Bring an archived session back", "Restored", func(s session.Saved) (session.Saved, error) { return app.ArchiveSession(s, false) })
	add("delete", "Remove a session and its undo records for good", "Deleted", func(s session.Saved) (session.Saved, error) { return s, app.DeleteSession(s) })
	return commands
}

// messageCommands speak to a task that runs in another process.
func (c *cli) messageCommands() (commands []*cobra.Command) {
	add := func(turn, did string, cmd *cobra.Command) {
		c.jsonFlag(cmd)
		least, most := 2, many
		if turn == session.Abort {
			least, most = 1, 1
		}
		commands = append(commands, onSession(cmd, least, most, func(saved session.Saved, args []string) (err error) {
			message := session.Message{Turn: turn}
			if turn != session.Abort {
				if message.Text, err = c.text(args, "message"); err != nil {
					return err
				}
			}
			if err := app.TellSession(cmd.Context(), saved, message); err != nil {
				return err
			} else if c.json {
				return c.printJSON(map[string]string{"session": saved.ID, "turn": turn})
			}
			noun := "Session"
			if saved.Parent() != "" {
				noun = "Subagent"
			}
			_, err = fmt.Fprintln(c.stdout, noun, saved.ID, did)
			return err
		}))
	}
	add(session.Steering, "has the message, for its next request", &cobra.Command{
		Use: "steer ID TEXT", Short: "Add a message to a running task, before its next request", Example: `  lode sessions steer k3f "leave the lexer alone"`,
	})
	add(session.FollowUp, "has the message, for when its task is completed", &cobra.Command{
		Use: "follow-up ID TEXT", Short: "Queue a task behind the running one", Example: `  lode sessions follow-up k3f "then update the changelog"`,
	})
	add(session.Abort, "has stopped", &cobra.Command{Use: "abort ID", Short: "Stop a running task, as Ctrl-C does, or one of its subagents", Example: "  lode sessions abort k3f"})
	return commands
}
