package app

import (
	"context"
	"errors"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
)

// Say takes a user's plain message. While the conversation has an open plan, it
// answers the next question or else revises the plan. Otherwise it is a task.
func (c *Conversation) Say(ctx context.Context, task loop.Task) (event.Done, error) {
	switch p, open, err := c.OpenPlan(); {
	case err != nil:
		return event.Done{}, err
	case !open:
		return c.Send(ctx, task), nil
	case len(task.Images) > 0:
		return event.Done{}, badState("a plan takes no pasted image: save it, and name it as @FILE")
	case p.State == plan.Waiting:
		return c.AnswerPlan(ctx, p.ID, task.Text)
	default:
		return c.RevisePlan(ctx, p.ID, task.Text, nil)
	}
}

// OpenPlan is the plan that the conversation last worked on, unless that is finished or cancelled.
func (c *Conversation) OpenPlan() (p plan.Plan, open bool, err error) {
	return openPlan(c.Journal().History())
}

func openPlan(h session.History) (p plan.Plan, open bool, err error) {
	id := plan.Of(h)
	if id == "" {
		return p, false, nil
	}
	store, err := Plans(h.Header().Root)
	if err == nil {
		p, err = store.Find(id)
	}
	if errors.Is(err, plan.ErrNotFound) {
		return p, false, nil
	}
	return p, err == nil && !p.State.Closed(), err
}

// CheckPlan refuses what would do a plan's work outside its run: a new task in a
// session with an open plan, or with goOn, going on with a task of a plan's.
func CheckPlan(h session.History, goOn, readOnly bool) error {
	ours := goOn && plan.IsPart(h.Last(session.Task))
	if readOnly && !ours {
		return nil
	}
	switch p, open, err := openPlan(h); {
	case err != nil:
		return err
	case open:
		return badState("session %s is taken up by a plan\n  %s\n  `lode plan cancel %s` frees the session for other work", h.Header().Session, p.Advice(), p.ID)
	case ours && loop.Unfinished(h):
		return badState("the last task of session %s was part of a plan that is closed: give it a new one", h.Header().Session)
	}
	return nil
}

// besidePlan carries out task, unless a plan is open. After one, the model is told that it no longer holds.
func (c *Conversation) besidePlan(ctx context.Context, task loop.Task) event.Done {
	history := c.Journal().History()
	if err := CheckPlan(history, false, c.options.Rules.ReadOnly); err != nil {
		return c.neverBegan(err)
	}
	if plan.IsPart(history.Last(session.Task)) && !c.options.Rules.ReadOnly {
		task.Brief = strings.TrimSpace(task.Brief + "\n<lode>The plan above is closed, and so are its rules. Do only what the user asks now.</lode>")
	}
	return c.Run(ctx, task)
}

// goOnWithPlan handles [Conversation.GoOn] where a plan is concerned. Only the
// answer to a deferred approval takes a plan further, as it was running until then.
func (c *Conversation) goOnWithPlan(ctx context.Context, decision *approve.Decision) (done event.Done, handled bool) {
	p, open, err := c.OpenPlan()
	switch {
	case err != nil:
	case open && decision != nil && p.State == plan.Stopped:
		done, err = c.RunPlan(ctx, p.ID, 0, decision)
	case open && decision != nil && p.State == plan.Drafting:
		done, err = c.RevisePlan(ctx, p.ID, "", decision)
	default:
		if err = CheckPlan(c.Journal().History(), true, c.options.Rules.ReadOnly); err == nil {
			return done, false
		}
	}
	if err != nil {
		return c.neverBegan(err), true
	}
	return done, true
}

func (c *Conversation) neverBegan(err error) event.Done {
	done := event.Done{Status: event.Failed, Reason: err.Error(), Session: c.Journal().ID()}
	c.planning.emit(done)
	return done
}
