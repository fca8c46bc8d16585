package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools/sandbox"
	"github.com/lode/lode/tools/undo"
)

// FindTask is [undo.Store.Find] for the project in dir.
func FindTask(ctx context.Context, dir, session string) (task *undo.Task, release func(), err error) {
	store, err := recordsOfFolder(dir)
	if err != nil {
		return nil, nil, err
	}
	return store.Find(ctx, session)
}

// FindUndoneTask is [undo.Store.FindUndone] for the project in dir.
func FindUndoneTask(ctx context.Context, dir, session string) (task *undo.Task, release func(), err error) {
	store, err := recordsOfFolder(dir)
	if err != nil {
		return nil, nil, err
	}
	return store.FindUndone(ctx, session)
}

func recordsOfFolder(dir string) (*undo.Store, error) {
	if err := NeedFolder(dir); err != nil {
		return nil, err
	}
	return undoRecords(dir)
}

func undoRecords(root string) (*undo.Store, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	sandbox.Sweep(root)
	return undo.Open(home, root)
}

// TaskEntry is the entry of tree with which a recorded task began, or the zero Entry.
func TaskEntry(tree session.Tree, task *undo.Task) session.Entry {
	if n, _ := strconv.Atoi(strings.TrimPrefix(task.ID, task.Session+".")); n >= 1 && n <= len(tree) {
		return tree[n-1]
	}
	return session.Entry{}
}

// Diff is [checkpoint.Diff].
func (c *Conversation) Diff(ctx context.Context) (undo.Diff, error) {
	return checkpoint.Diff(ctx, c.checkpoints, c.Journal())
}

// Undo is [checkpoint.Undo], and a milestone that it takes back is no longer done. It needs the conversation idle.
func (c *Conversation) Undo(ctx context.Context) (outcome undo.Outcome, err error) {
	err = c.whileIdle(func() error {
		outcome, err = checkpoint.Undo(ctx, c.checkpoints, c.Journal())
		if errors.Is(err, checkpoint.ErrConflict) {
			return fmt.Errorf("%w; `lode undo %s --skip-conflicts` undoes only the other files", err, outcome.ID)
		} else if err != nil {
			return err
		}
		tree := c.Journal().Tree()
		return reopen(tree, TaskEntry(tree, outcome.Task))
	})
	return outcome, err
}

// Redo is [checkpoint.Redo]. It needs the conversation idle.
func (c *Conversation) Redo(ctx context.Context, task string) (outcome undo.Outcome, err error) {
	err = c.whileIdle(func() error {
		outcome, err = checkpoint.Redo(ctx, c.checkpoints, c.Journal(), task)
		return err
	})
	return outcome, err
}

// Rewind is [checkpoint.Rewind], and a milestone whose changes it takes back is no longer done.
// It needs the conversation idle, and no model.
func (c *Conversation) Rewind(ctx context.Context, entry int, files bool) (restored undo.Restoration, err error) {
	err = c.whileIdle(func() error {
		if c.recorder.History().SinceEdit() != nil {
			c.window.Discard()
		}
		restored, err = rewind(ctx, c.checkpoints, c.Journal(), entry, files)
		return err
	})
	return restored, err
}

func rewind(ctx context.Context, store *undo.Store, journal *session.Journal, entry int, files bool) (undo.Restoration, error) {
	restored, err := checkpoint.Rewind(ctx, store, journal, entry, files)
	if err != nil || len(restored.Files) == 0 {
		return restored, err
	}
	tree := journal.Tree()
	return restored, reopen(tree, plan.SetAside(tree)...)
}

// NoteUndo reopens the milestone of a task that was undone outside its conversation.
func NoteUndo(task *undo.Task) error {
	if saved, err := FindSession(task.Session); err == nil { // without its journal, nothing links it to a plan
		if tree, err := session.Read(saved.Path); err == nil {
			return reopen(tree, TaskEntry(tree, task))
		}
	}
	return nil
}

// reopen has the milestones among tasks count as still to do.
func reopen(tree session.Tree, tasks ...session.Entry) error {
	for _, task := range slices.Backward(tasks) { // the earliest has the last word on those after it
		if !plan.IsPart(task) {
			continue
		}
		store, err := Plans(tree.Latest().Header().Root)
		if err == nil {
			err = store.Undone(task)
		}
		if err != nil {
			return fmt.Errorf("the files are restored, but the plan still counts the milestone as done: %w", err)
		}
	}
	return nil
}
