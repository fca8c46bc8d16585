package chat

import (
	"context"
	"errors"
	"fmt"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/undo"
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
	if errors.Is(err, agent.ErrConflict) {
		return outcome, nil
	} else if err != nil {
		return outcome, err
	}
	return outcome, c.tell("Undid the changes to %s of: %s", several(len(outcome.Files), "file"), outcome.Title)
}
