package app

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/project"
)

// Work is something for a conversation to do, such as a [Task] or a [Message]. It checks that it can be done now.
type Work func(*Conversation) (turn, error)

// turn is work that is ready to run.
type turn struct {
	run    func(context.Context) event.Done
	drafts bool // it works on a plan's text, so messages that come meanwhile revise that
}

// Do is the one way to give a conversation work. It carries that out and then, while all goes well, the messages that
// wait. Each is one turn, from an [event.Started] to an [event.Done], at which the conversation is idle again.
// It returns how the last turn ended. With an error, the turn never began, and its Done was not published.
func (c *Conversation) Do(ctx context.Context, work Work) (done event.Done, err error) {
	for work != nil {
		var t turn
		err := c.whileIdle(func() (err error) {
			if t, err = work(c); err != nil {
				return err
			}
			c.recorder.Publish(loop.Started(c.Journal(), c.client.Model))
			done = t.run(ctx)
			return nil
		})
		if err != nil {
			return event.Done{Status: event.Failed, Reason: err.Error(), Session: c.Journal().ID()}, err
		}
		c.recorder.Publish(done)
		if work, err = c.following(ctx, t, done); err != nil {
			return done, err
		}
	}
	return done, nil
}

// following is the work that the waiting messages make after a turn, or nil.
func (c *Conversation) following(ctx context.Context, t turn, done event.Done) (Work, error) {
	switch {
	case t.drafts && done.Status == event.Completed:
		if slices.ContainsFunc(c.recorder.History().Waiting(), func(e session.Entry) bool { return e.Images != nil }) {
			return nil, nil // a plan's text cannot hold an image, so they are left to the client
		}
		messages, err := c.Withdraw()
		if err != nil || len(messages) == 0 {
			return nil, err
		}
		var texts []string
		for _, m := range messages {
			texts = append(texts, session.WithFiles(m.Text, m.Files))
		}
		return RevisePlan(plan.Of(c.recorder.History()), strings.Join(texts, "\n\n"), nil), nil
	case !t.drafts && done.Status.Finished():
		c.remember(ctx)
		if task, waits := c.Next(); waits {
			return Task(task), nil
		}
	}
	return nil, nil
}

// Task is a new task. It fails if the session has an open plan. After one, the model is told that it no longer holds.
func Task(task loop.Task) Work {
	return func(c *Conversation) (turn, error) {
		history, readOnly := c.recorder.History(), c.options.Rules.ReadOnly
		if plan.IsPart(history.Last(session.Task)) && !readOnly {
			task.Brief = strings.TrimSpace(task.Brief + "\n<lode>The plan above is closed, and so are its rules. Do only what the user asks now.</lode>")
		}
		return c.taskTurn(task, CheckPlan(history, false, readOnly)), nil
	}
}

// GoOn is the session's unfinished task, or else the messages that it left waiting. decision, which may be nil, answers
// an approval that was deferred. Only such an answer takes a plan further, as that was running until then.
func GoOn(decision *approve.Decision) Work {
	return func(c *Conversation) (turn, error) {
		history := c.recorder.History()
		p, open, _ := c.OpenPlan() // CheckPlan gives the error
		switch {
		case open && decision != nil && p.State == plan.Stopped:
			return RunPlan(p.ID, 0, decision)(c)
		case open && decision != nil && p.State == plan.Drafting:
			return RevisePlan(p.ID, "", decision)(c)
		}
		refusal := CheckPlan(history, true, c.options.Rules.ReadOnly)
		if task, waits := c.Next(); waits && refusal == nil && !history.Unfinished() {
			return Task(task)(c)
		}
		return c.taskTurn(loop.Task{Resume: true, Decision: decision}, refusal), nil
	}
}

// taskTurn runs task, or with a refusal ends at once.
func (c *Conversation) taskTurn(task loop.Task, refusal error) turn {
	return turn{run: func(ctx context.Context) event.Done {
		if refusal != nil {
			return event.Done{Status: event.Failed, Reason: refusal.Error(), Session: c.Journal().ID()}
		}
		return c.runTask(ctx, task)
	}}
}

// RunTask carries out task in a conversation of its own. An error means that it
// could not begin; how it ended is in the Done.
func RunTask(ctx context.Context, p *project.Project, task string, options AgentOptions) (event.Done, error) {
	c, err := Converse(ctx, p, options)
	if err != nil {
		return event.Done{}, err
	}
	defer c.Close()
	return c.Do(ctx, Task(loop.Task{Text: task}))
}

// Steer has the user's message join the running task before its next request. If that never comes, it is a follow-up.
func (c *Conversation) Steer(message loop.Task) error { return c.queue(session.Steering, message) }

// FollowUp has the user's message wait for the end of the running task.
func (c *Conversation) FollowUp(message loop.Task) error { return c.queue(session.FollowUp, message) }

func (c *Conversation) queue(turn string, m loop.Task) error {
	text := strings.TrimSpace(m.Text)
	if text == "" {
		return errors.New("the message is empty")
	}
	return c.recorder.Record(session.Entry{Kind: session.Queued, Turn: turn, Text: text, Images: m.Images, Files: m.Files})
}

// Next is the task that has waited longest. It waits until it is run or withdrawn.
func (c *Conversation) Next() (loop.Task, bool) {
	waiting := c.recorder.History().Waiting()
	if len(waiting) == 0 {
		return loop.Task{}, false
	}
	return loop.TaskOf(waiting[0]), true
}

// Withdraw takes back the messages that wait, and returns them. It needs the conversation idle.
func (c *Conversation) Withdraw() (messages []loop.Task, err error) {
	err = c.whileIdle(func() error {
		for _, e := range c.recorder.History().Waiting() {
			if err := c.recorder.Record(session.Entry{Kind: session.Withdrawn, Ref: e.ID}); err != nil {
				return err
			}
			messages = append(messages, loop.TaskOf(e))
		}
		return nil
	})
	return messages, err
}

// listen opens a task to messages from other processes. The context that it returns ends if one aborts the task.
// It outlasts the task, as work in the background may.
func (c *Conversation) listen(ctx context.Context) (context.Context, func()) {
	ctx, abort := context.WithCancel(ctx)
	stop, err := c.Journal().Listen(func(m session.Message) {
		switch m.Turn {
		case session.Steering, session.FollowUp:
			_ = c.queue(m.Turn, loop.Task{Text: m.Text}) // the sender learns of a failure from the journal
		case session.Abort:
			abort()
		}
	})
	if err != nil {
		c.notify("other processes cannot steer or abort this task: " + err.Error())
		return ctx, func() {}
	}
	return ctx, stop
}
