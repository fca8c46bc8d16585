package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/tools/undo"
)

type undoOptions struct {
	*cli.Env
	exact, skipConflicts bool
}

func newDiff(env *cli.Env) *cobra.Command {
	o := &undoOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "diff [SESSION]",
		Short: "Show what a task changed",
		Long: `Show what a task changed, as a patch: the one that lode undo would take
back, or that lode undo SESSION would. SESSION.N, as undo prints it, names one
task, also after its undo.`,
		Example: "  lode diff\n  lode diff k3f.2 | git apply",
	}
	cmd.Flags().BoolVar(&o.exact, "binary", false, "include what is not plain UTF-8 text, in a form that git apply takes")
	return o.onRecordedTask(o.diff, cmd)
}

func (o *undoOptions) diff(_ context.Context, task *undo.Task) error {
	diff, err := task.Diff()
	if err == nil && o.exact {
		err = diff.MakeExact()
	}
	if err != nil {
		return err
	}
	return o.Show(diff, func() { console.PrintDiff(o.Out, o.Err, diff) })
}

func newUndo(env *cli.Env) *cobra.Command {
	o := &undoOptions{Env: env}
	cmd := &cobra.Command{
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
	cmd.Flags().BoolVar(&o.skipConflicts, "skip-conflicts", false, "leave each file with a conflict as it is, and undo the others")
	return o.onRecordedTask(o.undo, cmd)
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
	case slices.ContainsFunc(outcome.Left, func(left undo.Left) bool { return left.Lost }):
		return errors.Join(errors.New("some files could not be restored"), app.NoteUndo(task))
	}
	return app.NoteUndo(task)
}

// onRecordedTask has cmd do work on the task that its argument names.
func (o *undoOptions) onRecordedTask(work func(ctx context.Context, task *undo.Task) error, cmd *cobra.Command) *cobra.Command {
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
		task, release, err := app.FindTask(cmd.Context(), o.Dir, session)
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
