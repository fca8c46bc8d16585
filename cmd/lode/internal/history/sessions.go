package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/tools/undo"
)

func newSessions(env *cli.Env) *cobra.Command {
	cmd := newList(env, "sessions", "List, show, branch, steer and export saved sessions")
	cmd.Long = `List the project's saved sessions, the latest first. The commands below take a
session's id, or enough of its start. lode run --resume ID takes one up.`
	cmd.AddCommand(
		newList(env, "list", "List the project's sessions, the latest first"),
		newShow(env), newTree(env), newBranch(env), newExport(env), newCompact(env), newSubagents(env),
		newMessage(env, session.Steering, "has the message, for its next request", &cobra.Command{
			Use: "steer ID TEXT", Short: "Add a message to a running task, before its next request",
			Example: `  lode sessions steer k3f "leave the lexer alone"`,
		}),
		newMessage(env, session.FollowUp, "has the message, for when its task is completed", &cobra.Command{
			Use: "follow-up ID TEXT", Short: "Queue a task behind the running one",
			Example: `  lode sessions follow-up k3f "then update the changelog"`,
		}),
		newMessage(env, session.Abort, "has stopped", &cobra.Command{
			Use: "abort ID", Short: "Stop a running task, as Ctrl-C does, or one of its subagents",
			Example: "  lode sessions abort k3f",
		}),
		newMove(env, "archive", "Put a session away, out of the list and of --continue", "Archived",
			func(s session.Saved) (session.Saved, error) { return app.ArchiveSession(s, true) }),
		newMove(env, "restore", "Bring an archived session back", "Restored",
			func(s session.Saved) (session.Saved, error) { return app.ArchiveSession(s, false) }),
		newMove(env, "delete", "Remove a session and its undo records for good", "Deleted",
			func(s session.Saved) (session.Saved, error) { return s, app.DeleteSession(s) }),
	)
	return cmd
}

// onSession has cmd do work on the session that its first argument names, with the other arguments.
func onSession(cmd *cobra.Command, least, most int, work func(context.Context, session.Saved, []string) error) *cobra.Command {
	cmd.Args = cli.Takes(least, most)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		saved, err := app.FindSession(args[0])
		if err != nil {
			return err
		}
		return work(cmd.Context(), saved, args[1:])
	}
	return cmd
}

type listOptions struct {
	*cli.Env
	all, archived bool
}

func newList(env *cli.Env, name, short string) *cobra.Command {
	o := &listOptions{Env: env}
	cmd := &cobra.Command{Use: name, Short: short, Example: "  lode sessions list\n  lode sessions list --all --archived --json", Args: cli.Takes(0, 0)}
	cli.AllFlag(cmd, &o.all, otherProjects)
	cmd.Flags().BoolVar(&o.archived, "archived", false, "list the archived ones")
	o.JSONFlag(cmd)
	cmd.RunE = o.run
	return cmd
}

func (o *listOptions) run(*cobra.Command, []string) error {
	dir, here := o.Dir, config.Folders(o.Dir)
	if o.all {
		dir = ""
	}
	list, err := app.Sessions(dir, o.archived)
	switch {
	case err != nil:
		return err
	case o.JSON:
		return o.PrintJSON(map[string]any{"sessions": list})
	case len(list) > 0:
		console.Sessions(o.Out, list, here[len(here)-1])
	case o.archived:
		o.Notice("there are no such archived sessions")
	case o.all:
		o.Notice("there are no sessions yet")
	default:
		o.Notice("this project has no sessions; --all lists those of every project")
	}
	return nil
}

// moveOptions are those of archive, restore and delete.
type moveOptions struct {
	*cli.Env
	did  string
	move func(session.Saved) (session.Saved, error)
}

func newMove(env *cli.Env, name, short, did string, move func(session.Saved) (session.Saved, error)) *cobra.Command {
	o := &moveOptions{env, did, move}
	cmd := &cobra.Command{Use: name + " ID", Short: short, Example: "  lode sessions " + name + " k3f"}
	o.JSONFlag(cmd)
	return onSession(cmd, 1, 1, o.run)
}

func (o *moveOptions) run(_ context.Context, saved session.Saved, _ []string) error {
	saved, err := o.move(saved)
	if err != nil {
		return err
	}
	return o.Print(saved, o.did+" session "+saved.ID)
}

// messageOptions are those of the commands that speak to a task in another process.
type messageOptions struct {
	*cli.Env
	turn, did string
}

func newMessage(env *cli.Env, turn, did string, cmd *cobra.Command) *cobra.Command {
	o := &messageOptions{env, turn, did}
	o.JSONFlag(cmd)
	if turn == session.Abort {
		return onSession(cmd, 1, 1, o.run)
	}
	return onSession(cmd, 2, cli.Many, o.run)
}

func (o *messageOptions) run(ctx context.Context, saved session.Saved, args []string) (err error) {
	message := session.Message{Turn: o.turn}
	if o.turn != session.Abort {
		if message.Text, err = o.Text(args, "message"); err != nil {
			return err
		}
	}
	if err := app.TellSession(ctx, saved, message); err != nil {
		return err
	}
	noun := "Session "
	if saved.Parent() != "" {
		noun = "Subagent "
	}
	return o.Print(map[string]string{"session": saved.ID, "turn": o.turn}, noun+saved.ID+" "+o.did)
}

type compactOptions struct{ task.Options }

func newCompact(env *cli.Env) *cobra.Command {
	o := &compactOptions{Options: task.Options{Env: env, ReadOnly: true}}
	cmd := &cobra.Command{
		Use:   "compact ID [DIRECTION]",
		Short: "Replace a session's messages with a summary, to free its window",
		Long: `Have the session's model summarise it, and print the summary. A direction says
what comes next, so that the summary keeps what that needs. The task, the plan
and the list of changed files stay as they are, and the journal keeps everything.`,
		Example: `  lode sessions compact k3f
  lode sessions compact k3f "implement the design we chose"`,
	}
	o.SettingFlags(cmd, config.Keys(config.ModelGroup)...)
	o.JSONFlag(cmd)
	return onSession(cmd, 1, cli.Many, o.run)
}

func (o *compactOptions) run(ctx context.Context, saved session.Saved, args []string) (err error) {
	direction := ""
	if len(args) > 0 {
		if direction, err = o.Text(args, "direction"); err != nil {
			return err
		}
	}
	o.Journal, o.Values.Retrieval = saved.Path, "hybrid" // unless the session kept another
	return o.Converse(ctx, func(conversation *app.Conversation) error {
		result, err := conversation.Compact(ctx, direction)
		switch {
		case errors.Is(err, compact.ErrLongDirection):
			return cli.UsageErrorf("%v", err)
		case errors.Is(err, compact.ErrRejected):
			return fmt.Errorf("%s; try again, or name another model with -m", term.CleanLine(err.Error()))
		case err == nil:
			o.Renderer()(result)
		}
		return err
	})
}

type branchOptions struct {
	*cli.Env
	files bool
}

func newBranch(env *cli.Env) *cobra.Command {
	o := &branchOptions{Env: env}
	cmd := &cobra.Command{
		Use: "branch ID ENTRY", Short: "Go back to an entry, so that the session goes on from there", Example: "  lode sessions branch k3f 14 --restore-files",
		Long: `Go back to just before a message of yours, or just after any other entry. The
next task branches from there. What came later stays in the journal, and you can
return to it in the same way. lode sessions show and tree give the numbers.`,
	}
	cmd.Flags().BoolVar(&o.files, "restore-files", false, "also make the files as they were then, but for your own changes")
	o.JSONFlag(cmd)
	return onSession(cmd, 2, 2, o.run)
}

func (o *branchOptions) run(ctx context.Context, saved session.Saved, args []string) error {
	entry, err := strconv.Atoi(args[0])
	if err != nil {
		return cli.UsageErrorf("%.40q is no entry's number: `lode sessions show %s` gives them", args[0], saved.ID)
	}
	from, restored, err := app.BranchSession(ctx, saved, entry, o.files)
	var incomplete error
	if restored.Lost() {
		incomplete = errNotRestored
	}
	switch {
	case err != nil && len(restored.Conflicts) == 0:
		return err
	case o.JSON:
		return cmp.Or(o.PrintJSON(struct {
			Session string `json:"session"`
			From    int    `json:"from,omitempty"`
			undo.Restoration
		}{saved.ID, from, restored}), err, incomplete)
	}
	console.PrintRestoration(o.Out, o.Err, restored)
	if err != nil {
		return err
	}
	fmt.Fprintf(o.Out, "Session %s goes on from entry %d: lode run --resume %[1]s TASK\n", saved.ID, from)
	if !o.files {
		o.Notice("no file was changed; --restore-files takes them back too")
	}
	return incomplete
}
