package app

import (
	"context"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/session"
)

// Run is [agent.Agent.Run], with the task open to messages from other processes.
func (c *Conversation) Run(ctx context.Context, task agent.Task) agent.Done {
	c.keepMode()
	ctx, stop := c.listen(ctx)
	defer stop()
	return c.Agent.Run(ctx, task)
}

// Resume is [agent.Agent.Resume], with the task open to messages from other processes.
func (c *Conversation) Resume(ctx context.Context, with agent.Resumption) agent.Done {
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
		c.options.Emit(agent.Notice{Text: "other processes cannot steer or abort this task: " + err.Error()})
		return ctx, func() {}
	}
	return ctx, stop
}
