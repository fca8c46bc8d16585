package history

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/tools/undo"
)

var errNotRestored = errors.New("not everything could be restored")

type undoOptions struct {
	*cli.Env
	exact, stat, skipConflicts bool
}

func newDiff(env *cli.Env) *cobra.Command {
	o := &undoOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "diff [SESSION]",
		Short: "Show what a task changed",
		Long: `Show what a task changed, as a patch: the one that lode undo would take
back, or that lode undo SESSION would. SESSION.N, as undo prints it, names one
task, also after its undo.`,
		Example: "  lode diff\n  lode diff --stat\n  lode diff k3f.2",
	}
	cmd.Flags().BoolVar(&o.exact, "binary", false, "include what is not plain UTF-8 text, in a form that git apply takes")
	cmd.Flags().BoolVar(&o.stat, "stat", false, "count each file's changed lines, in place of the patch")
	return o.onRecordedTask(app.FindTask, o.diff, cmd)
}

func (o *undoOptions) diff(_ context.Context, task *undo.Task) error {
	diff, err := task.Diff()
	if err == nil && o.exact {
		err = diff.MakeExact()
	}
	if err != nil {
		return err
	}
	show := console.PrintDiff
	if o.stat {
		show = console.PrintDiffStat
	}
	return o.Show(diff, func() { show(o.Out, o.Err, diff) })
}

func newUndo(env *cli.Env) *cobra.Command {
	o := &undoOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "undo [SESSION]",
		Short: "Take back what a task changed",
		Long: `Take back what a task changed, by its edits and commands: the latest in this
folder, or in the session whose id begins with SESSION. Run it again for the one
before. SESSION.N names one task. If the session goes on, the model is told.

That includes its commits, and the branches, tags and stash entries that it made
or deleted. Your own changes stay, as does whatever changed while the tests ran.
If such a change is in the way, it is named and nothing is changed. If something
that the task removed cannot come back, it is named and the exit code is 1.

Undo keeps all that it removes: lode redo brings it back.`,
		Example: "  lode undo\n  lode undo k3f",
	}
	cmd.Flags().BoolVar(&o.skipConflicts, "skip-conflicts", false, "leave each file with a conflict as it is, and undo the others")
	return o.onRecordedTask(app.FindTask, o.undo, cmd)
}

func (o *undoOptions) undo(ctx context.Context, task *undo.Task) error {
	takeBack := task.Undo
	if o.skipConflicts {
		takeBack = task.UndoSkippingConflicts
	}
	outcome, err := takeBack(ctx)
	if err != nil {
		return err
	}
	if err := o.Show(outcome, func() { console.PrintUndo(o.Out, o.Err, outcome) }); err != nil {
		return err
	}
	switch {
	case len(outcome.Conflicts) > 0:
		return fmt.Errorf("nothing was undone: set those changes aside and try again, or undo only the other files with `lode undo %s --skip-conflicts`", task.ID)
	case outcome.Lost():
		return errors.Join(errNotRestored, app.NoteUndo(task))
	}
	return app.NoteUndo(task)
}

func newRedo(env *cli.Env) *cobra.Command {
	o := &undoOptions{Env: env}
	return o.onRecordedTask(app.FindUndoneTask, o.redo, &cobra.Command{
		Use:   "redo [SESSION]",
		Short: "Bring back what an undo took",
		Long: `Bring back all that the last undo took: the last in this folder, or in the
session whose id begins with SESSION. Run it again for the undo before.
SESSION.N names one task.

What has changed since stays, and is merged. Lines that both sides changed get
conflict markers, and a file that cannot be merged gets the task's version beside
it, as NAME.redo. Then the exit code is 1.`,
		Example: "  lode redo\n  lode redo k3f.2",
	})
}

func (o *undoOptions) redo(ctx context.Context, task *undo.Task) error {
	outcome, err := task.Redo(ctx)
	if err != nil {
		return err
	}
	switch err := o.Show(outcome, func() { console.PrintRedo(o.Out, o.Err, outcome) }); {
	case err != nil:
		return err
	case len(outcome.Conflicts) > 0:
		return errors.New("nothing was redone: mend that, and try again")
	case outcome.Lost():
		return errors.New("not everything could be merged: look at what is named above")
	}
	return nil
}

type finder func(ctx context.Context, dir, session string) (task *undo.Task, release func(), err error)

// onRecordedTask has cmd do work on the task that its argument names.
func (o *undoOptions) onRecordedTask(find finder, work func(ctx context.Context, task *undo.Task) error, cmd *cobra.Command) *cobra.Command {
	o.JSONFlag(cmd)
	cmd.Args = cli.Takes(0, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		session := ""
		if len(args) > 0 {
			session = args[0]
			if session == "" {
				return cli.UsageErrorf("the session id is empty")
			}
		}
		task, release, err := find(cmd.Context(), o.Dir, session)
		if errors.Is(err, undo.ErrBadSession) {
			return cli.UsageError(err)
		} else if err != nil {
			return err
		}
		defer release()
		return work(cmd.Context(), task)
	}
	return cmd
}
