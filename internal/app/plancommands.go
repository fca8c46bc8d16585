package app

import (
	"context"
	"fmt"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
)

// ErrHasPlan refuses a second plan in one session.
var ErrHasPlan = badState("this session has a plan already: say what to change, or close it with /cancel-plan")

// Continue is /continue: it goes on with the open plan, or else with the unfinished task.
func (c *Conversation) Continue(ctx context.Context) (event.Done, error) {
	switch p, open, err := c.OpenPlan(); {
	case err != nil:
		return event.Done{}, err
	case open && p.State == plan.Drafting:
		return c.RevisePlan(ctx, p.ID, "", nil)
	case open && p.State == plan.Stopped:
		return c.RunPlan(ctx, p.ID, 0, nil)
	case open:
		return event.Done{}, badState("%s", PlanAdvice(p))
	}
	return c.GoOn(ctx, nil), nil
}

// RunOpenPlan is /run.
func (c *Conversation) RunOpenPlan(ctx context.Context) (event.Done, error) {
	switch p, err := c.needPlan(); {
	case err != nil:
		return event.Done{}, err
	case p.State == plan.Waiting || p.State == plan.Drafting:
		return event.Done{}, badState("%s", PlanAdvice(p))
	default:
		return c.RunPlan(ctx, p.ID, 0, nil)
	}
}

// CancelOpenPlan is /cancel-plan.
func (c *Conversation) CancelOpenPlan() error {
	p, err := c.needPlan()
	if err != nil {
		return err
	}
	store, err := c.Plans()
	if err == nil {
		_, err = store.Cancel(p.ID)
	}
	return err
}

func (c *Conversation) needPlan() (plan.Plan, error) {
	p, open, err := c.OpenPlan()
	if err == nil && !open {
		err = badState("this session has no open plan: /plan TASK drafts one")
	}
	return p, err
}

// PlanAdvice says where p stands, and which /commands take it further.
func PlanAdvice(p plan.Plan) string {
	switch p.State {
	case plan.Waiting:
		q := p.Open()[0]
		text := q.Text + "\n"
		for i, option := range q.Options {
			text += fmt.Sprintf("\n%d. %s", i+1, option)
		}
		return text + "\n\nYour next message is the answer."
	case plan.Drafting:
		return "The draft is not finished: /continue goes on with it, and /cancel-plan closes it."
	case plan.Ready:
		return "The plan is ready: /run starts it, a message revises it, and /cancel-plan closes it."
	case plan.Stopped:
		return fmt.Sprintf("The plan stopped at milestone %d: /run goes on, a message revises it, and /cancel-plan closes it.", p.Current().Number)
	case plan.Unverified:
		return "The plan is finished, but some of it has no check."
	}
	return fmt.Sprintf("The plan is %s.", p.State)
}
