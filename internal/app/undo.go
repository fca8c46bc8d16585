package app

import (
	"context"
	"fmt"
	"os"

	"github.com/lode/lode/internal/agent/undo"
	"github.com/lode/lode/internal/codebase"
)

// openCheckpoints gives the records of the project's changes, and the folder that commands must not see for their sake.
func (c *Conversation) openCheckpoints() (store *undo.Store, home string, err error) {
	if home = c.home; c.options.NoSession {
		var remove func()
		if home, remove, err = undo.TemporaryHome(); err != nil {
			return nil, "", fmt.Errorf("making a temporary folder for undo (TMPDIR says where): %w", err)
		}
		c.onClose(remove)
	}
	store, err = undo.Open(home, c.Project.Root)
	return store, home, err
}

// FindTask is [undo.Store.Find] for the project in dir.
func FindTask(ctx context.Context, dir, session string) (task *undo.Task, release func(), err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, nil, fmt.Errorf("%w: %s is not a folder", codebase.ErrBadSetting, dir)
	}
	store, err := undoRecords(dir)
	if err != nil {
		return nil, nil, err
	}
	return store.Find(ctx, session)
}
