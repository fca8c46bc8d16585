package chat

import (
	"context"
	"errors"
	"slices"

	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/internal/app"
)

var errWorking = notNow("a task is running: pause it with Step, or stop it")

// Step has the agent make one request and run its tools, and then hold. That is for
// input if it has text, and else for a held or unfinished task. A running one is paused.
func (c *Chat) Step(input Input) error {
	if input.Text != "" || len(input.Images) > 0 {
		input.step = true
		return c.Submit(input)
	}
	return c.admit(func() error {
		if c.working() {
			c.pace()
			return nil
		}
		return c.pushGoOn(true)
	})
}

// Run ends stepping, and goes on to the end of a held or unfinished task.
func (c *Chat) Run() error {
	return c.admit(func() error {
		if !c.working() {
			return c.pushGoOn(false)
		}
		for _, j := range append(slices.Clip(c.main.waiting), c.main.now) {
			j.input.step = false
		}
		if c.turn != nil {
			c.conversation.Release()
		}
		return nil
	})
}

// pace steps a held task, and has any other hold as soon as it can. It needs the lock.
func (c *Chat) pace() {
	switch {
	case c.turn == nil || c.turn.closed:
		for _, j := range append(slices.Clip(c.main.waiting), c.main.now) {
			j.input.step = true
		}
	case c.state.Held:
		c.conversation.Step()
	case !c.state.Stepping:
		c.conversation.Pause()
	}
}

// pushGoOn needs the lock.
func (c *Chat) pushGoOn(step bool) error {
	if c.conversation != nil {
		if h := c.conversation.Journal().History(); !h.Unfinished() && len(h.Waiting()) == 0 && c.state.Plan == "" {
			return notNow("there is no unfinished task: give a message to begin with")
		}
	}
	c.push(&c.main, &job{task: true, input: Input{step: step}, run: func(ctx context.Context) error { return c.goOn(ctx, "") }})
	return nil
}

// RunEdited puts request on a branch of its own, and steps, or else runs to the end.
// A held task is stopped first. With an error nothing has changed.
func (c *Chat) RunEdited(request debug.EditedRequest, step bool) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	hide := app.KeyHider(c.settings())
	hidden := func(text *string) *string {
		if text == nil {
			return nil
		}
		return new(hide.Replace(*text))
	}
	request.System, request.Messages = hidden(request.System), slices.Clone(request.Messages)
	for i, m := range request.Messages {
		request.Messages[i].Text = hidden(m.Text)
	}
	if err := conversation.CheckEdit(request); err != nil {
		return err
	}
	if err := app.CheckPlan(conversation.Journal().Tree().At(request.Through), true, false); err != nil {
		return err
	}
	return c.branchOff(conversation, &job{task: true, input: Input{step: step}, run: func(ctx context.Context) error {
		if err := conversation.Edit(request); err != nil {
			return err
		}
		c.update(c.replay)
		return c.goOn(ctx, "")
	}})
}

// GoTo makes the conversation that ends with an entry the present one. Files stay as they are.
func (c *Chat) GoTo(entry int) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	if err := conversation.Journal().Tree().Check(entry); err != nil {
		return err
	}
	return c.branchOff(conversation, &job{run: func(ctx context.Context) error {
		if _, err := conversation.Rewind(ctx, entry, false); err != nil {
			return err
		}
		c.update(c.replay)
		c.sayWhatIsLeft(conversation)
		return nil
	}})
}

// branchOff has j follow at once, in place of a held task.
func (c *Chat) branchOff(conversation *app.Conversation, j *job) error {
	run := j.run
	j.run = func(ctx context.Context) error {
		if c.current() != conversation {
			return errors.New("the chat has moved to another session since")
		}
		return run(ctx)
	}
	if c.State().Held {
		c.Stop()
	}
	return c.admit(func() error {
		if c.working() {
			return errWorking
		}
		c.push(&c.main, j)
		return nil
	})
}

// sayStepping is say, for a message that may ask for a step. It needs the lock.
func (c *Chat) sayStepping(message *job) error {
	err := c.say(message)
	if err == nil && message.input.step && c.turn != nil && message != c.main.now && !slices.Contains(c.main.waiting, message) {
		c.pace() // it has joined the running task
	}
	return err
}
