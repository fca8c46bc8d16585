package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools/undo"
)

// ErrConflict is matched by the error of an undo or rewind that would lose someone else's change.
var ErrConflict = errors.New("nothing was changed, as other changes are in the way")

// Diff is what the task that [Agent.Undo] would take back has changed, or if all
// have been undone, the one undone last. With none it gives [undo.ErrNoTask].
func (a *Agent) Diff(ctx context.Context) (undo.Diff, error) {
	task, release, err := a.latestChange(ctx)
	if err != nil {
		return undo.Diff{}, err
	}
	defer release()
	return task.Diff()
}

// Undo takes back the conversation's latest task that changed something and has
// not been undone. The conversation stays, and the model is told at its next
// task. With [ErrConflict], the Outcome lists the conflicts. It needs the agent idle.
func (a *Agent) Undo(ctx context.Context) (outcome undo.Outcome, err error) {
	err = a.whileIdle(func() error {
		task, release, err := a.latestChange(ctx)
		if err != nil {
			return err
		}
		defer release()
		outcome, err = task.Undo(ctx)
		if err = cmp.Or(err, conflicts(outcome.Restoration)); err != nil {
			return err
		}
		entry := session.Entry{Kind: session.Undone, Text: task.Title}
		for _, file := range outcome.Files {
			entry.Changed = append(entry.Changed, file.Path)
		}
		_ = a.journal.Append(entry) // the undo holds, and a failure stops the next task
		return nil
	})
	return outcome, err
}

func (a *Agent) latestChange(ctx context.Context) (*undo.Task, func(), error) {
	task, release, err := a.config.Checkpoints.Find(ctx, a.journal.ID())
	if errors.Is(err, undo.ErrBadSession) || errors.Is(err, undo.ErrNoTask) {
		err = fmt.Errorf("%w for this conversation", undo.ErrNoTask)
	}
	return task, release, err
}

func conflicts(restored undo.Restoration) error {
	if len(restored.Conflicts) == 0 {
		return nil
	}
	var paths []string
	for _, conflict := range restored.Conflicts {
		paths = append(paths, conflict.Path)
	}
	return fmt.Errorf("%w: set aside those to %s, and try again", ErrConflict, someOf(paths))
}
