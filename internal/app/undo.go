package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools/sandbox"
	"github.com/lode/lode/tools/undo"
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
	if err := NeedFolder(dir); err != nil {
		return nil, nil, err
	}
	store, err := undoRecords(dir)
	if err != nil {
		return nil, nil, err
	}
	return store.Find(ctx, session)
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

// Undo is the agent's, and a milestone that it takes back is no longer done.
func (c *Conversation) Undo(ctx context.Context) (undo.Outcome, error) {
	outcome, err := c.Agent.Undo(ctx)
	if errors.Is(err, loop.ErrConflict) {
		return outcome, fmt.Errorf("%w; `lode undo %s --skip-conflicts` undoes only the other files", err, outcome.ID)
	} else if err != nil {
		return outcome, err
	}
	tree := c.Journal().Tree()
	return outcome, reopen(tree, TaskEntry(tree, outcome.Task))
}

// Rewind is the agent's, and a milestone whose changes it takes back is no longer done.
func (c *Conversation) Rewind(ctx context.Context, entry int, files bool) (undo.Restoration, error) {
	return rewind(ctx, c.Agent, entry, files)
}

func rewind(ctx context.Context, a *loop.Agent, entry int, files bool) (undo.Restoration, error) {
	restored, err := a.Rewind(ctx, entry, files)
	if err != nil || len(restored.Files) == 0 {
		return restored, err
	}
	tree := a.Journal().Tree()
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
