package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// ErrConflict is matched by the error of an undo or rewind that would lose someone else's change.
var ErrConflict = errors.New("nothing was changed, as other changes are in the way")

// Diff is what the task that [Undo] would take back has changed, or if all
// have been undone, the one undone last. With none it gives [undo.ErrNoTask].
func Diff(ctx context.Context, store *undo.Store, journal *session.Journal) (undo.Diff, error) {
	task, release, err := latest(ctx, store, journal)
	if err != nil {
		return undo.Diff{}, err
	}
	defer release()
	return task.Diff()
}

// Undo takes back the conversation's latest task that changed something and has not been undone. The conversation
// stays, and the model is told at its next task. With [ErrConflict], the Outcome lists the conflicts.
func Undo(ctx context.Context, store *undo.Store, journal *session.Journal) (undo.Outcome, error) {
	task, release, err := latest(ctx, store, journal)
	if err != nil {
		return undo.Outcome{}, err
	}
	defer release()
	outcome, err := task.Undo(ctx)
	return journaled(journal, "", outcome, err)
}

// Redo makes again the conversation's task with the given id, or without one the task that was undone last.
func Redo(ctx context.Context, store *undo.Store, journal *session.Journal, id string) (undo.Outcome, error) {
	if id != "" && !strings.HasPrefix(id, journal.ID()+".") {
		return undo.Outcome{}, fmt.Errorf("%q is no task of this conversation", id)
	}
	task, release, err := store.FindUndone(ctx, cmp.Or(id, journal.ID()))
	if errors.Is(err, undo.ErrBadSession) {
		err = fmt.Errorf("%w for this conversation", undo.ErrNoTask)
	}
	if err != nil {
		return undo.Outcome{}, err
	}
	defer release()
	outcome, err := task.Redo(ctx)
	return journaled(journal, session.Redone, outcome, err)
}

// journaled notes an undo or a redo in the journal, unless it failed.
func journaled(journal *session.Journal, status string, outcome undo.Outcome, err error) (undo.Outcome, error) {
	if err := cmp.Or(err, conflicts(outcome.Restoration)); err != nil {
		return outcome, err
	}
	entry := session.Entry{Kind: session.Undone, Status: status, Text: outcome.Title}
	for _, file := range outcome.Files {
		entry.Changed = append(entry.Changed, file.Path)
	}
	_ = journal.Append(entry) // the undo holds, and a failure stops the next task
	return outcome, nil
}

func latest(ctx context.Context, store *undo.Store, journal *session.Journal) (*undo.Task, func(), error) {
	task, release, err := store.Find(ctx, journal.ID())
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
	return fmt.Errorf("%w: set aside those to %s, and try again", ErrConflict, amount.List(paths))
}

// Rewind goes back to an entry of the journal, on any branch, so that the next task branches from there: just before
// it if it is a message of the user's, and else just after it. With files, they become as they were then, but for
// the user's own changes. If they cannot, nothing is done; with [ErrConflict], the Restoration lists the conflicts.
func Rewind(ctx context.Context, store *undo.Store, journal *session.Journal, entry int, files bool) (undo.Restoration, error) {
	restored := undo.Restoration{Files: []undo.Restored{}, Left: []undo.Left{}, Conflicts: []undo.Conflict{}}
	tree := journal.Tree()
	if err := tree.Check(entry); err != nil {
		return restored, err
	}
	to := tree[entry-1]
	if files {
		for _, task := range tasksBetween(tree, entry) {
			if !store.Has(journal.ID(), task) {
				const advice = "go back without the files"
				return undo.Restoration{}, fmt.Errorf("the files cannot be restored, as the changes of the task at entry %d are no longer on record: %s", task, advice)
			}
		}
		var err error
		restored, err = store.Rewind(ctx, journal.ID(), entry, to.Time)
		if err := cmp.Or(err, conflicts(restored)); err != nil {
			return restored, err
		}
	}
	if to.Kind == session.Task || to.Kind == session.Steer {
		entry = to.Parent
	}
	return restored, journal.Branch(entry)
}

// tasksBetween lists the tasks that changed files, and that acted either after
// an entry, or on the way to it but not on the way to the present one.
func tasksBetween(tree session.Tree, entry int) (tasks []int) {
	aside := map[int]bool{}
	for _, e := range tree.At(entry) {
		aside[e.ID] = true
	}
	for _, e := range tree.Latest() {
		delete(aside, e.ID)
	}
	taskOf, acted, changed := make([]int, len(tree)+1), map[int]bool{}, map[int]bool{}
	for _, e := range tree {
		task := taskOf[e.Parent]
		switch {
		case e.Kind == session.Task:
			task = e.ID
		case e.Kind == session.Action && e.CallID != "" && (e.ID > entry || aside[e.ID]):
			acted[task] = true
		case e.Kind == session.Done && len(e.Changed) > 0,
			e.Kind == session.Result && e.Status == string(tools.OK) && (e.Tool == "edit" || e.Tool == "write"): // a killed task has no Done
			changed[task] = true
		}
		taskOf[e.ID] = task
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(acted)), func(task int) bool { return !changed[task] })
}
