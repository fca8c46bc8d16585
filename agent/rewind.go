package agent

import (
	"context"
	"errors"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/undo"
)

// Rewind goes back to an entry of the journal, on any branch, so that the next
// task branches from there: just before it if it is a message of the user's, and
// else just after it. With files, they become as they were then, but for the
// user's own changes. If they cannot, nothing is done, and beside the error the
// Restoration lists any conflicts. It needs the agent idle, and no model.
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
		return a.journal.Branch(entry)
	})
	return restored, err
}

func (a *Agent) restoreFiles(context.Context, session.Tree, session.Entry) (undo.Restoration, error) {
	return undo.Restoration{}, errors.New("files cannot be restored yet")
}
