package app

import (
	"context"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/project"
)

// Run is [loop.Agent.Run], with the task open to messages from other processes.
func (c *Conversation) Run(ctx context.Context, task loop.Task) event.Done {
	c.keepMode()
	ctx, stop := c.listen(ctx)
	defer stop()
	return c.Agent.Run(ctx, task)
}

// Resume is [loop.Agent.Resume], with the task open to messages from other processes.
func (c *Conversation) Resume(ctx context.Context, with loop.Resumption) event.Done {
	ctx, stop := c.listen(ctx)
	defer stop()
	return c.Agent.Resume(ctx, with)
}

// listen returns a context that ends if the task is aborted. It outlasts the task, as work in the background may.
func (c *Conversation) listen(ctx context.Context) (context.Context, func()) {
	ctx, abort := context.WithCancel(ctx)
	stop, err := c.Journal().Listen(func(m session.Message) {
		// A sender learns of a failure from the journal.
		switch m.Turn {
		case session.Steering:
			_ = c.Steer(m.Text)
		case session.FollowUp:
			_ = c.FollowUp(m.Text)
		case session.Abort:
			abort()
		}
	})
	if err != nil {
		c.options.Emit(event.Notice{Text: "other processes cannot steer or abort this task: " + err.Error()})
		return ctx, func() {}
	}
	return ctx, stop
}

// Send carries out task, and then each follow-up while all goes well. It returns how the last one ended.
func (c *Conversation) Send(ctx context.Context, task loop.Task) event.Done {
	return c.followUp(ctx, c.besidePlan(ctx, task))
}

// GoOn is Send for the session's unfinished task, or else for the follow-ups that it left waiting.
func (c *Conversation) GoOn(ctx context.Context, decision *approve.Decision) event.Done {
	if done, handled := c.goOnWithPlan(ctx, decision); handled {
		return done
	}
	if task, waits := c.Next(); waits && !loop.Unfinished(c.Journal().History()) {
		return c.Send(ctx, task)
	}
	return c.followUp(ctx, c.Resume(ctx, loop.Resumption{Decision: decision}))
}

func (c *Conversation) followUp(ctx context.Context, done event.Done) event.Done {
	for done.Status.Finished() {
		c.remember(ctx)
		task, waits := c.Next()
		if !waits {
			break
		}
		done = c.besidePlan(ctx, task)
	}
	return done
}

// RunTask carries out task in a conversation of its own. An error means that it
// could not begin; how it ended is in the Done.
func RunTask(ctx context.Context, p *project.Project, task string, options AgentOptions) (event.Done, error) {
	c, err := Converse(ctx, p, options)
	if err != nil {
		return event.Done{}, err
	}
	defer c.Close()
	return c.Send(ctx, loop.Task{Text: task}), nil
}
