package app

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/agent/plan"
	"github.com/lode/lode/internal/agent/session"
	"github.com/lode/lode/internal/agent/undo"
)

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
	if err != nil {
		return outcome, err
	}
	return outcome, reopenMilestone(c.Journal().Tree(), outcome.Task)
}

// NoteUndo does as much for a task that was undone outside its conversation.
func NoteUndo(task *undo.Task) error {
	if saved, err := FindSession(task.Session); err == nil { // without its journal, nothing links it to a plan
		if tree, err := session.Read(saved.Path); err == nil {
			return reopenMilestone(tree, task)
		}
	}
	return nil
}

func reopenMilestone(tree session.Tree, task *undo.Task) error {
	entry := TaskEntry(tree, task)
	if !plan.IsPart(entry) {
		return nil
	}
	store, err := Plans(tree.Latest().Header().Root)
	if err == nil {
		err = store.Undone(entry)
	}
	if err != nil {
		return fmt.Errorf("the files are restored, but the plan still counts the milestone as done: %w", err)
	}
	return nil
}
