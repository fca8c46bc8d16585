package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/tools/undo"
)

var errNoModel = errkind.Mark(ErrNotNow, command.ErrNoModel)

// Step has the agent make one request and run its tools, and then hold. That is for input if it has text, and else
// for a held or unfinished task. A running one is paused.
func (c *Chat) Step(input Input) error {
	if input.Text != "" || len(input.Images) > 0 {
		input.step = true
		return c.Submit(input)
	}
	return c.proceed(true)
}

// Hold takes input as Submit does, and holds its task before the first request.
func (c *Chat) Hold(input Input) error {
	input.hold = true
	return c.Submit(input)
}

// Run ends stepping, and goes on to the end of a held or unfinished task.
func (c *Chat) Run() error { return c.proceed(false) }

func (c *Chat) proceed(step bool) error {
	return c.admit(func() error {
		switch s, working := c.status, c.queue.working(); {
		case working && step:
			c.runner.step()
		case working:
			c.runner.release()
		case s.conversation != nil && s.state.Plan == "" && len(waitingIn(s.conversation)) == 0 &&
			!s.conversation.Journal().History().Unfinished():
			return notNow("there is no unfinished task: give a message to begin with")
		default:
			c.queue.push(&job{task: true, input: Input{step: step}, run: func(ctx context.Context) error {
				return command.Continue(ctx, c.env(), "")
			}})
		}
		return nil
	})
}

// onceOpen waits for the chat's first opening, and gives the conversation if there is one.
func (c *Chat) onceOpen() *app.Conversation {
	select {
	case <-c.opened:
	case <-c.queue.life.Done():
	}
	return c.status.current()
}

// RunEdited puts request on a branch of its own, and steps, or else runs to the end. A held task is stopped first.
// With an error nothing has changed.
func (c *Chat) RunEdited(request debug.EditedRequest, step bool) error {
	conversation := c.onceOpen()
	if conversation == nil {
		return errNoModel
	}
	keys := app.KeyHider(c.status.settings())
	hide := func(text *string) *string {
		if text == nil {
			return nil
		}
		return new(keys.Replace(*text))
	}
	request.System, request.Messages = hide(request.System), slices.Clone(request.Messages)
	for i, m := range request.Messages {
		request.Messages[i].Text = hide(m.Text)
	}
	if err := conversation.CheckEdit(request); err != nil {
		return err
	}
	if err := app.CheckPlan(conversation.Journal().Tree().At(request.Through), true, false); err != nil {
		return err
	}
	return c.branchOff(conversation, &job{task: true, input: Input{step: step}}, func(ctx context.Context, e *command.Env) error {
		if err := conversation.Edit(request); err != nil {
			return err
		}
		e.Replay()
		return command.Continue(ctx, e, "")
	})
}

// GoTo makes the conversation that ends with an entry the present one. Files stay as they are.
func (c *Chat) GoTo(entry int) error {
	conversation := c.onceOpen()
	if conversation == nil {
		return errNoModel
	}
	if err := conversation.Journal().Tree().Check(entry); err != nil {
		return err
	}
	return c.branchOff(conversation, &job{}, func(ctx context.Context, e *command.Env) error {
		if _, err := conversation.Rewind(ctx, entry, false); err != nil {
			return err
		}
		e.Replay()
		c.out.tell(adviceOnResuming(conversation))
		return nil
	})
}

// branchOff queues j to run in conversation, in place of a held task.
func (c *Chat) branchOff(conversation *app.Conversation, j *job, run func(context.Context, *command.Env) error) error {
	j.run = func(ctx context.Context) error {
		if c.status.current() != conversation {
			return errors.New("the chat has moved to another session since")
		}
		return run(ctx, c.env())
	}
	if c.State().Held {
		c.Stop()
	}
	return c.pushIfIdle(j, "a task is running: pause it with Step, or stop it")
}

// Undo is /undo for a client that shows the task and the outcome itself, and waits for it. task is the id of the one
// that the user saw, so a repeat takes back no more. Conflicts are in the outcome, and are no error.
func (c *Chat) Undo(task string) (undo.Outcome, error) {
	return c.restore(func(ctx context.Context, e *command.Env) (undo.Outcome, error) { return undoIfLatest(ctx, e, task) })
}

// Redo is /redo in the same way.
func (c *Chat) Redo(task string) (undo.Outcome, error) {
	return c.restore(func(ctx context.Context, e *command.Env) (undo.Outcome, error) {
		outcome, err := e.Conversation.Redo(ctx, task)
		if err == nil {
			e.Show(command.Output{Text: command.RedoText(outcome)})
		}
		return outcome, err
	})
}

func (c *Chat) restore(do func(context.Context, *command.Env) (undo.Outcome, error)) (outcome undo.Outcome, err error) {
	ended := make(chan struct{})
	refused := c.admit(func() error {
		if c.queue.main.now != nil {
			return notNow("nothing can be undone beside other work: wait for that, or stop it")
		}
		c.queue.push(&job{run: func(ctx context.Context) error {
			defer close(ended)
			if e := c.env(); e.Conversation == nil {
				err = errNoModel
			} else {
				outcome, err = do(ctx, e)
			}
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

func undoIfLatest(ctx context.Context, e *command.Env, task string) (undo.Outcome, error) {
	if latest, err := e.Conversation.Diff(ctx); err != nil {
		return undo.Outcome{}, err
	} else if latest.ID != task {
		return undo.Outcome{}, fmt.Errorf("the task to undo next is %s, and not %q: look at its changes first", latest.ID, task)
	}
	outcome, err := e.Conversation.Undo(ctx)
	if errors.Is(err, checkpoint.ErrConflict) {
		return outcome, nil
	} else if err != nil {
		return outcome, err
	}
	return outcome, command.ShowUndone(ctx, e, outcome)
}
