package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/tools/undo"
)

// Undo is /undo for a client that shows the task and the outcome itself, and waits for it. task is the id of
// the one that the user saw, so a repeat takes back no more. Conflicts are in the outcome, and no error.
func (c *Chat) Undo(task string) (outcome undo.Outcome, err error) {
	ended := make(chan struct{})
	refused := c.admit(func() error {
		if c.main.now != nil {
			return notNow("nothing can be undone beside other work: wait for that, or stop it")
		}
		c.push(&c.main, &job{run: func(ctx context.Context) error {
			defer close(ended)
			outcome, err = c.undoIfLatest(ctx, task)
			return nil
		}})
		return nil
	})
	if refused != nil {
		return undo.Outcome{}, refused
	}
	<-ended
	return outcome, err
}

func (c *Chat) undoIfLatest(ctx context.Context, task string) (undo.Outcome, error) {
	conversation, err := c.withModel()
	if err != nil {
		return undo.Outcome{}, err
	}
	if latest, err := conversation.Diff(ctx); err != nil {
		return undo.Outcome{}, err
	} else if latest.ID != task {
		return undo.Outcome{}, fmt.Errorf("the task to undo next is %s, and not %q: look at its changes first", latest.ID, task)
	}
	outcome, err := conversation.Undo(ctx)
	if errors.Is(err, checkpoint.ErrConflict) {
		return outcome, nil
	} else if err != nil {
		return outcome, err
	}
	return outcome, c.tellUndone(ctx, conversation, outcome)
}

func (c *Chat) diff(ctx context.Context, _ string) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	diff, err := conversation.Diff(ctx)
	if errors.Is(err, undo.ErrNoTask) {
		return c.tell("No task of this session has changed a file.")
	} else if err != nil {
		return err
	}
	output := Output{Title: "Changes of: " + diff.Title}
	milestone, left := milestoneOf(conversation, diff.Task), []string{}
	if milestone > 0 {
		output.Title = fmt.Sprintf("Changes of milestone %d: %s", milestone, diff.Title)
	}
	if milestone > 1 {
		left = append(left, "Each milestone is a task of its own: the earlier ones are not shown.")
	}
	if diff.Undone {
		output.Title += " (undone)"
	}
	var patch strings.Builder
	for _, file := range diff.Files {
		patch.WriteString(file.Patch)
	}
	for _, l := range diff.Left {
		left = append(left, fmt.Sprintf("%s was %s, and is not shown: %s", l.Path, l.Kind, l.Reason))
	}
	output.Text, output.Diff = strings.Join(left, "\n"), patch.String()
	return c.show(output)
}

func (c *Chat) undo(ctx context.Context, _ string) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	outcome, err := conversation.Undo(ctx)
	if errors.Is(err, undo.ErrNoTask) {
		return c.tell("There is nothing to undo.")
	} else if err != nil {
		return err
	}
	return c.tellUndone(ctx, conversation, outcome)
}

func (c *Chat) tellUndone(ctx context.Context, conversation *app.Conversation, outcome undo.Outcome) error {
	var text strings.Builder
	console.PrintUndo(&text, &text, outcome)
	if milestone := milestoneOf(conversation, outcome.Task); milestone > 0 {
		fmt.Fprintf(&text, "That was milestone %d of the plan", milestone)
		if next, err := conversation.Diff(ctx); err == nil && !next.Undone && milestoneOf(conversation, next.Task) > 0 {
			fmt.Fprintf(&text, "; /undo again takes back milestone %d", milestoneOf(conversation, next.Task))
		}
		if text.WriteString(".\n"); planIsOpen(conversation) {
			text.WriteString("The plan is open again: /run goes on from there, a message revises it, and /cancel-plan closes it.")
		}
	}
	return c.tell("%s", strings.TrimRight(text.String(), "\n"))
}

func planIsOpen(conversation *app.Conversation) bool {
	_, open, _ := conversation.OpenPlan()
	return open
}

// milestoneOf is 0 for a task that was none.
func milestoneOf(conversation *app.Conversation, task *undo.Task) int {
	_, number := plan.MilestoneOf(app.TaskEntry(conversation.Journal().Tree(), task))
	return number
}
