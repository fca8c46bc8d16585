package chat

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
)

// turn is the agent at work, on a task and its follow-ups.
type turn struct {
	closed bool     // it has been stopped, and takes no more messages
	next   []string // the messages that waited when its last task ended
}

func (t *turn) close() {
	if t != nil {
		t.closed = true
	}
}

// relay passes on an event of the agent's.
func (c *Chat) relay(ev event.Event) {
	if streams(ev) {
		c.out.put(ev)
		return
	}
	c.update(func() {
		switch e := ev.(type) {
		case event.Notice:
			if c.remarks.holding {
				c.addRemark(e.Text)
				return
			}
			ev = event.Notice{Text: inChat(e.Text)}
		case event.Held: // the state tells of it
			return
		case event.Started:
			c.announceFollowUp()
		case event.Done:
			e.Reason = inChat(e.Reason)
			ev = e
			c.noteFollowUps()
		case plan.Progress:
			c.state.Plan = e.Plan
		}
		c.out.put(ev)
		c.takeMeasure()
	})
}

// streams reports whether event is a piece of a reply, which changes no state.
func streams(ev event.Event) bool {
	switch e := ev.(type) {
	case event.Text, event.Reasoning:
		return true
	case event.Nested:
		return streams(e.Event)
	}
	return false
}

// noteFollowUps needs the lock.
func (c *Chat) noteFollowUps() {
	if c.turn != nil {
		c.turn.next = []string{}
		for _, e := range c.conversation.Journal().History().Waiting() {
			c.turn.next = append(c.turn.next, e.Text)
		}
	}
}

// announceFollowUp gives a Said to a task that the conversation has begun by itself.
func (c *Chat) announceFollowUp() {
	if c.turn == nil || c.turn.next == nil {
		return
	}
	text := strings.Join(c.turn.next, "\n\n") // a plan takes them all at once
	if task, waits := c.conversation.Next(); waits {
		text = task.Text
	}
	if text != "" {
		c.out.put(event.Said{Text: text})
	}
}

// work runs the agent. Messages that it did not come to go next if all went well, and else back to the user.
func (c *Chat) work(ctx context.Context, conversation *app.Conversation, run func() (event.Done, error)) error {
	c.update(func() {
		c.turn = &turn{closed: ctx.Err() != nil}
		if c.main.now.input.step {
			conversation.Step()
		}
		c.steerEarlyMessages()
	})
	done, err := run()
	c.update(func() {
		c.turn = nil
		conversation.Release()
	})
	if c.life.Err() != nil {
		return err // what waits stays in the journal, for a resume
	}
	texts, withdrawal := conversation.Withdraw()
	left := make([]Input, len(texts))
	for i, text := range texts {
		left[i] = Input{Text: text, FollowUp: true}
	}
	c.update(func() {
		if done.Status.Finished() && ctx.Err() == nil {
			for _, input := range slices.Backward(left) {
				c.main.waiting = slices.Insert(c.main.waiting, 0, c.message(input, loop.Task{Text: input.Text}))
			}
			left = nil
		}
	})
	if left != nil {
		c.abandon(ctx, left...)
	}
	if err == nil {
		c.advise(conversation, done)
	}
	return errors.Join(err, withdrawal)
}

// steerEarlyMessages hands the agent those that were entered before it could take them. It needs the lock.
func (c *Chat) steerEarlyMessages() {
	c.main.waiting = slices.DeleteFunc(c.main.waiting, func(j *job) bool {
		return j.plain && !j.input.FollowUp && !c.turn.closed && c.conversation.Steer(j.input.Text) == nil
	})
}

// advise says what takes the work further.
func (c *Chat) advise(conversation *app.Conversation, done event.Done) {
	history := conversation.Journal().History()
	if p, open, _ := conversation.OpenPlan(); open {
		c.out.put(Output{Text: app.PlanAdvice(p)})
		return
	} else if plan.IsPart(history.Last(session.Task)) || !history.Unfinished() {
		return
	}
	switch done.Status {
	case event.MaxTurns, event.MaxIterations, event.MaxTokens, event.MaxCost, event.Failed:
		c.out.put(Output{Text: "/continue goes on with the task."})
	case event.RateLimited, event.UnknownModel, event.BadReplies, event.CostUnknown:
		c.out.put(Output{Text: "/model chooses another model, and /continue goes on with the task."})
	case event.WindowFull:
		c.out.put(Output{Text: "/model chooses a model with a larger window, and /new starts afresh."})
	}
}

// message is the job of giving task to the agent. One that it never begins goes back to the user.
func (c *Chat) message(input Input, task loop.Task) *job {
	plain := task.Brief == "" && len(task.Images) == 0
	return &job{input: input, task: true, plain: plain, run: func(ctx context.Context) error {
		conversation, err := c.connect(ctx)
		if err != nil {
			c.abandon(ctx, input)
			return err
		}
		_, planning, _ := conversation.OpenPlan()
		if planning && task.Brief != "" {
			c.abandon(ctx, input)
			return errors.New("a plan is open, and takes only your own words: /run starts it, and /cancel-plan closes it")
		} else if !planning {
			task.Brief = strings.TrimSpace(task.Brief + "\n\n" + briefOf(c.ran, conversation.Model().Window))
		}
		c.out.put(event.Said{Text: task.Text, Images: task.Images})
		before := conversation.Journal().History().Last(session.Task).ID
		err = c.work(ctx, conversation, func() (event.Done, error) { return conversation.Do(ctx, app.Message(task)) })
		switch began := conversation.Journal().History().Last(session.Task).ID != before; {
		case !began && (!planning || err != nil): // a plan keeps the words that it was given
			c.abandon(ctx, input)
		case !planning:
			c.ran = nil
		}
		return err
	}}
}
