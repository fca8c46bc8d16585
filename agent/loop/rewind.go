package loop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// Rewind goes back to an entry of the journal, on any branch, so that the next
// task branches from there: just before it if it is a message of the user's, and
// else just after it. With files, they become as they were then, but for the
// user's own changes. If they cannot, nothing is done; with [ErrConflict], the
// Restoration lists the conflicts. It needs the agent idle, and no model.
func (a *Agent) Rewind(ctx context.Context, entry int, files bool) (restored undo.Restoration, err error) {
	restored = undo.Restoration{Files: []undo.Restored{}, Left: []undo.Left{}, Conflicts: []undo.Conflict{}}
	err = a.whileIdle(func() (err error) {
		if tree := a.journal.Tree(); entry >= 1 && entry <= len(tree) {
			if files {
				if restored, err = a.restoreFiles(ctx, tree, tree[entry-1]); err != nil {
					return err
				}
			}
			if e := tree[entry-1]; e.Kind == session.Task || e.Kind == session.Steer {
				entry = e.Parent
			}
		}
		if a.journal.History().SinceEdit() != nil {
			a.context.dropSummary()
		}
		return a.journal.Branch(entry)
	})
	return restored, err
}

// restoreFiles makes the files as they were when an entry was written.
func (a *Agent) restoreFiles(ctx context.Context, tree session.Tree, to session.Entry) (undo.Restoration, error) {
	store, id := a.config.Checkpoints, a.journal.ID()
	for _, task := range tasksBetween(tree, to.ID) {
		if !store.Has(id, task) {
			return undo.Restoration{}, fmt.Errorf("the files cannot be restored, as the changes of the task at entry %d are no longer on record: go back without the files", task)
		}
	}
	restored, err := store.Rewind(ctx, id, to.ID, to.Time)
	return restored, cmp.Or(err, conflicts(restored))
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
