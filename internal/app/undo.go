package app

import (
	"context"
	"fmt"
	"os"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/agent/undo"
	"github.com/lode/lode/internal/config"
)

func (c *Conversation) openCheckpoints() (agent.Checkpoints, error) {
	if c.options.Rules.ReadOnly {
		return nil, nil
	}
	store, err := undo.Open(c.home, c.Project.Root)
	if err != nil {
		return nil, err
	}
	recorder := store.Record()
	// The record is whole by then, and the next task clears out what this one could not.
	c.onClose(func() { _ = recorder.Close() })
	return recorder, nil
}

// FindTask is [undo.Store.Find] for the project in dir.
func FindTask(ctx context.Context, dir, session string) (task *undo.Task, release func(), err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, nil, fmt.Errorf("%w: %s is not a folder", ErrBadSetting, dir)
	}
	home, err := config.Home()
	if err != nil {
		return nil, nil, err
	}
	store, err := undo.Open(home, dir)
	if err != nil {
		return nil, nil, err
	}
	return store.Find(ctx, session)
}
