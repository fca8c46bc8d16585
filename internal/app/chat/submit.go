package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/command"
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
	Files  []session.File
	// FollowUp has a message wait for the end of the running task, and not steer it.
	FollowUp bool

	step bool // its task holds after one request
	hold bool // or already before that
}

// inputOf is a message that has waited in the journal, or was to.
func inputOf(message loop.Task) Input {
	return Input{Text: message.Text, Images: message.Images, Files: message.Files, FollowUp: true}
}

// Submit takes what the user entered. With an error nothing was taken, and the client keeps the text.
func (c *Chat) Submit(input Input) error {
	typed := strings.TrimSpace(input.Text)
	switch {
	case len(session.WithFiles(typed, input.Files)) > MaxInput:
		return fmt.Errorf("the message is longer than the limit of %d MiB: put it in a file, and name that", MaxInput>>20)
	case typed == "" && len(input.Images) > 0:
		return errors.New("say what to do with the image")
	case typed == "":
		return errors.New("the message is empty")
	}
	typed = normalised(typed)
	keys := app.KeyHider(c.status.settings())
	input.Text, input.Files = keys.Replace(typed), slices.Clone(input.Files)
	for i, file := range input.Files {
		input.Files[i].Text = keys.Replace(normalised(file.Text))
	}
	if strings.HasPrefix(typed, "!") {
		return c.submitShell(input, typed)
	}
	name, arguments, isCommand := skill.ParseCommand(input.Text)
	if own, found := command.Find(name); isCommand && found {
		return c.submitCommand(own, arguments, input)
	}
	task, err := command.Expand(c.env(), input.Text)
	if err != nil {
		return err
	}
	task.Images, task.Files = input.Images, input.Files
	return c.admit(func() error { return c.runner.say(c.runner.message(input, task)) })
}

// normalised is text as valid UTF-8, with newlines to end its lines.
func normalised(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(text, "\uFFFD"))
}

// admit runs take under the lock, if there is room for more.
func (c *Chat) admit(take func() error) (err error) {
	c.status.update(func() {
		switch q := c.queue; {
		case q.life.Err() != nil:
			err = ErrClosed
		case max(len(c.status.state.Waiting), len(q.main.waiting)+len(q.side.waiting)) >= maxWaiting:
			const full = "%d messages and commands wait already, which is the limit: let them have their turn, or stop the task"
			err = notNow(fmt.Sprintf(full, maxWaiting))
		default:
			err = take()
		}
	})
	return err
}

// pushIfIdle queues j, or while a task runs or waits refuses it with why.
func (c *Chat) pushIfIdle(j *job, why string) error {
	return c.admit(func() error {
		if c.queue.working() {
			return notNow(why)
		}
		c.queue.push(j)
		return nil
	})
}

func (c *Chat) submitCommand(cmd command.Command, arguments string, input Input) error {
	if err := cmd.Check(c.env(), arguments, len(input.Images) > 0); err != nil {
		return err
	}
	entered := Entered{app.Secrets(c.status.settings()).Redact(input.Text)}
	run := func(ctx context.Context) error {
		c.out.put(entered)
		return cmd.Run(ctx, c.env(), arguments)
	}
	runOnceOpen := func(ctx context.Context) error { // only the main lane waits for the opening by itself
		select {
		case <-c.opened:
			return run(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return c.admit(func() error {
		switch q := c.queue; {
		case cmd.Timing == command.AtOnce:
			c.out.put(entered)
			q.spawn(func() { _ = cmd.Run(q.life, c.env(), arguments) })
		case cmd.Timing == command.Beside && (q.working() || c.questions.isOpen()):
			q.pushTo(&q.side, &job{input: input, run: runOnceOpen})
		case q.working():
			return notNow("/" + cmd.Name + " would change what the running task works with: wait for it, or stop it")
		default:
			q.push(&job{input: input, task: cmd.Timing == command.AsTask, run: run})
		}
		return nil
	})
}

// submitShell runs the line as it was typed. input has it with keys hidden.
func (c *Chat) submitShell(input Input, typed string) error {
	lineOf := func(text string) string { return strings.TrimSpace(strings.TrimPrefix(text[1:], "!")) }
	switch {
	case c.opener.aside:
		return errors.New("a side conversation only reads: run the command in the main one")
	case lineOf(typed) == "":
		return errors.New("name a command: !COMMAND shows its output to the model too, and !!COMMAND only to you")
	case len(input.Images) > 0:
		return errors.New("a !command takes no pasted image")
	}
	j := &job{input: input, task: true, run: func(ctx context.Context) error {
		ended := runShell(ctx, c.out, c.State().Dir, lineOf(typed), lineOf(input.Text))
		if !strings.HasPrefix(typed, "!!") {
			c.runner.ran.add(ended)
		}
		return nil
	}}
	return c.pushIfIdle(j,
		"a !command cannot run beside other work, whose undo could take its changes back: wait for that, or stop it")
}
