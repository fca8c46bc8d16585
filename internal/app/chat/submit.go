package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/app"
)

// The limits of what is entered.
const (
	MaxInput   = 4 << 20 // bytes of text
	maxWaiting = 100
)

// Input is a message, a /command or a !command.
type Input struct {
	Text   string
	Images []llm.Image
	// FollowUp has a message wait for the end of the running task, and not steer it.
	FollowUp bool

	step bool // its task holds after one request
}

// Submit takes what the user entered. With an error nothing was taken, and the client keeps the text.
func (c *Chat) Submit(input Input) error {
	switch input.Text = strings.TrimSpace(input.Text); {
	case len(input.Text) > MaxInput:
		return fmt.Errorf("the message is longer than the limit of %d MiB: put it in a file, and name that", MaxInput>>20)
	case input.Text == "" && len(input.Images) > 0:
		return errors.New("say what to do with the image")
	case input.Text == "":
		return errors.New("the message is empty")
	}
	settings := c.settings()
	typed := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(input.Text, "\uFFFD"))
	input.Text = app.KeyHider(settings).Replace(typed)
	if err := c.refuseAside(typed); err != nil {
		return err
	}
	if strings.HasPrefix(typed, "!") {
		return c.submitShell(input, typed)
	}
	name, arguments, isCommand := skill.ParseCommand(input.Text)
	if command, found := builtIn(name); isCommand && found {
		return c.submitCommand(command, arguments, input)
	}
	task, err := app.ExpandCommand(settings, input.Text)
	if isCommand && task.Brief == "" {
		err = c.unknown(name, arguments, err)
	}
	if err != nil {
		return errors.New(inChat(err.Error()))
	}
	task.Images = input.Images
	return c.admit(func() error { return c.sayStepping(c.message(input, task)) })
}

// admit runs take under the lock, if there is room for more.
func (c *Chat) admit(take func() error) (err error) {
	c.update(func() {
		switch {
		case c.life.Err() != nil:
			err = ErrClosed
		case len(c.state.Waiting) >= maxWaiting || len(c.main.waiting)+len(c.side.waiting) >= maxWaiting:
			err = notNow(fmt.Sprintf("%d messages and commands wait already, which is the limit: let them have their turn, or stop the task", maxWaiting))
		default:
			err = take()
		}
	})
	return err
}

// say gives a message to the running task, or has it wait. It needs the lock.
func (c *Chat) say(message *job) error {
	switch open := c.turn != nil && !c.turn.closed && message.plain; {
	case open && !message.input.FollowUp:
		return c.conversation.Steer(message.input.Text)
	case open && len(c.main.waiting) == 0: // or else it would overtake them
		return c.conversation.FollowUp(message.input.Text)
	}
	c.push(&c.main, message)
	return nil
}

// working reports whether a task runs or waits that has not been stopped. It needs the lock.
func (c *Chat) working() bool {
	now := c.main.now
	return now != nil && now.task && !now.stopped || slices.ContainsFunc(c.main.waiting, func(j *job) bool { return j.task })
}

func (c *Chat) submitCommand(command Command, arguments string, input Input) error {
	switch {
	case command.Arguments == "" && arguments != "":
		return fmt.Errorf("/%s takes no text: send that as a message of its own", command.Name)
	case len(input.Images) > 0:
		return fmt.Errorf("/%s takes no pasted image: save it, and name it as @FILE", command.Name)
	}
	if command.check != nil {
		if err := command.check(c, arguments); err != nil {
			return err
		}
	}
	entered := Entered{app.Secrets(c.settings()).Redact(input.Text)}
	j := &job{input: input, task: command.when == works, run: func(ctx context.Context) error {
		c.out.put(entered)
		return command.run(c, ctx, arguments)
	}}
	return c.admit(func() error {
		switch taken := c.working() || c.question != nil; {
		case command.when == atOnce:
			c.out.put(entered)
			c.workers.Go(func() {
				defer c.reportPanic()
				_ = command.run(c, c.life, arguments) // none of these fails
			})
		case command.when == looks && taken:
			c.push(&c.side, c.onceOpen(j))
		case c.working():
			return notNow("/" + command.Name + " would change what the running task works with: wait for it, or stop it")
		default:
			c.push(&c.main, j)
		}
		return nil
	})
}

// onceOpen has j wait for the first opening, which only the main lane does by itself.
func (c *Chat) onceOpen(j *job) *job {
	run := j.run
	j.run = func(ctx context.Context) error {
		select {
		case <-c.opened:
			return run(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return j
}
