package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/tools/undo"
)

func (c *cli) undoCommands() []*cobra.Command {
	diff := &cobra.Command{
		Use:   "diff [SESSION]",
		Short: "Show what a task changed",
		Long: `Show what a task changed, as a patch: the one that lode undo would take
back, or that lode undo SESSION would. SESSION.N, as undo prints it, names one
task, also after its undo.`,
		Example: "  lode diff\n  lode diff k3f.2 | git apply",
	}
	exact := diff.Flags().Bool("binary", false, "include what is not plain UTF-8 text, in a form that git apply takes")
	takeBack := &cobra.Command{
		Use:   "undo [SESSION]",
		Short: "Take back what a task changed",
		Long: `Take back what a task changed, by its edits and commands: the latest in this
folder, or in the session whose id begins with SESSION. Run it again for the one
before. SESSION.N names one task. If the session goes on, the model is told.

Your own changes stay, as does whatever changed while the tests ran. If such a
change is in the way, it is named and nothing is changed. But what you saved while
one of the model's commands ran is taken back with it: lode diff SESSION.N still
has it afterwards.

Files up to 32 MiB are covered. An ignored file is covered if the task edited it,
or if it has at most 1 MiB and is not in a wholly ignored folder.`,
		Example: "  lode undo\n  lode undo k3f",
	}
	skip := takeBack.Flags().Bool("skip-conflicts", false, "leave each file with a conflict as it is, and undo the others")
	return []*cobra.Command{
		c.onRecordedTask(func(_ context.Context, task *undo.Task) error { return c.showDiff(task, *exact) }, diff),
		c.onRecordedTask(func(ctx context.Context, task *undo.Task) error {
			return c.takeBack(ctx, task, *skip)
		}, takeBack),
	}
}

// onRecordedTask has cmd do work on the task that its argument names.
func (c *cli) onRecordedTask(work func(ctx context.Context, task *undo.Task) error, cmd *cobra.Command) *cobra.Command {
	c.jsonFlag(cmd)
	cmd.Args = takes(0, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		session := ""
		if len(args) > 0 {
			if session = args[0]; session == "" {
				return usageErrorf("the session id is empty")
			}
		}
		task, release, err := app.FindTask(cmd.Context(), c.dir, session)
		if errors.Is(err, undo.ErrBadSession) {
			return usageError(err)
		} else if err != nil {
			return err
		}
		defer release()
		return work(cmd.Context(), task)
	}
	return cmd
}

func (c *cli) showDiff(task *undo.Task, exact bool) error {
	diff, err := task.Diff()
	if err == nil && exact {
		err = diff.MakeExact()
	}
	if err != nil {
		return err
	}
	if c.json {
		return c.printJSON(diff)
	}
	console.PrintDiff(c.stdout, c.stderr, diff)
	return nil
}

func (c *cli) takeBack(ctx context.Context, task *undo.Task, skipConflicts bool) error {
	takeBack := task.Undo
	if skipConflicts {
		takeBack = task.UndoSkippingConflicts
	}
	outcome, err := takeBack(ctx)
	if err != nil {
		return err
	}
	if !c.json {
		console.PrintUndo(c.stdout, c.stderr, outcome)
	} else if err := c.printJSON(outcome); err != nil {
		return err
	}
	switch {
	case len(outcome.Conflicts) > 0:
		return fmt.Errorf("nothing was undone: set those changes aside and try again, or undo only the other files with `lode undo %s --skip-conflicts`", task.ID)
	case slices.ContainsFunc(outcome.Left, func(left undo.Left) bool { return left.Lost }):
		return errors.Join(errors.New("some files could not be restored"), app.NoteUndo(task))
	}
	return app.NoteUndo(task)
}
