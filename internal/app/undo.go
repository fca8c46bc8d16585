package app

import (
	"context"
	"fmt"
	"os"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/agent/undo"
	"github.com/lode/lode/internal/config"
)

func (p *Project) openCheckpoints(_ context.Context, home string, options AgentOptions) (checkpoints agent.Checkpoints, finish func(), err error) {
	if options.Rules.ReadOnly {
		return nil, func() {}, nil
	}
	store, err := undo.Open(home, p.Root)
	if err != nil {
		return nil, nil, err
	}
	recorder := store.Record()
	// The record is whole by now, and the next task clears out what this one could not.
	return recorder, func() { _ = recorder.Close() }, nil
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
