package app

import (
	"context"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/config"
)

// Plans holds the plans of the project in dir. It lists, shows, edits and
// cancels them; what needs a model is a [Conversation]'s.
func Plans(dir string) (plan.Store, error) {
	home, err := config.Home()
	if err != nil {
		return plan.Store{}, err
	}
	return plan.Open(filepath.Join(home, "plans"), dir)
}

// Plans is [Plans] for the conversation's project.
func (c *Conversation) Plans() (plan.Store, error) { return Plans(c.Project.Root) }

// DraftPlan makes a plan for task, and changes no file.
//
// Like the other methods that work on a plan, it emits one Started however many
// tasks that takes, a [plan.Progress] as each milestone starts and ends, and last
// a [plan.Report] and the Done that it returns. An error means that nothing began.
func (c *Conversation) DraftPlan(ctx context.Context, task string) (event.Done, error) {
	return c.draft(ctx, func(p plan.Planner) (event.Done, error) { return p.Draft(ctx, task) })
}

// RevisePlan is [plan.Planner.Revise].
func (c *Conversation) RevisePlan(ctx context.Context, id, text string, decision *approve.Decision) (event.Done, error) {
	return c.draft(ctx, func(p plan.Planner) (event.Done, error) { return p.Revise(ctx, id, text, decision) })
}

// AnswerPlan is [plan.Planner.Answer].
func (c *Conversation) AnswerPlan(ctx context.Context, id string, answers ...string) (event.Done, error) {
	return c.draft(ctx, func(p plan.Planner) (event.Done, error) { return p.Answer(ctx, id, answers) })
}

// RunPlan is [plan.Planner.Run] in this conversation, and then the follow-ups that
// wait. For a clean session, call it on a new conversation: that takes over the
// messages which wait in the last.
func (c *Conversation) RunPlan(ctx context.Context, id string, revision int, decision *approve.Decision) (event.Done, error) {
	done, err := c.withPlanner(func(p plan.Planner) (event.Done, error) { return p.Run(ctx, id, revision, decision) })
	return c.followUp(ctx, done), err
}

// draft takes the messages that came meanwhile for requests to revise, so that none starts work.
func (c *Conversation) draft(ctx context.Context, work func(plan.Planner) (event.Done, error)) (event.Done, error) {
	done, err := c.withPlanner(work)
	if done.Status != event.Completed {
		return done, err
	}
	texts, err := c.Withdraw()
	if err != nil || len(texts) == 0 {
		return done, err
	}
	return c.RevisePlan(ctx, plan.Of(c.Journal().History()), strings.Join(texts, "\n\n"), nil)
}

func (c *Conversation) withPlanner(work func(plan.Planner) (event.Done, error)) (event.Done, error) {
	store, err := c.Plans()
	switch {
	case err != nil:
		return event.Done{}, err
	case c.options.Rules.ReadOnly:
		return event.Done{}, badState("a conversation that only answers questions cannot work on a plan")
	case !c.planning.begin():
		return event.Done{}, loop.ErrBusy
	}
	done, err := work(plan.Planner{Store: store, Agent: c, Emit: c.planning.emit, Ask: c.options.Ask, Moved: c.carryOver})
	if started := c.planning.end(); err == nil {
		if !started {
			c.planning.emit(event.Started{Session: done.Session, Journal: c.Journal().Path(), Model: c.Model().Name, Window: c.Model().Window})
		}
		c.planning.emit(done)
	}
	return done, err
}

// planning makes the tasks of a plan look like one to a front end.
type planning struct {
	mu              sync.Mutex
	next            func(event.Event)
	active, started bool
	early           []event.Event // of the plan's, held back until the Started
}

func (p *planning) filter(next func(event.Event)) func(event.Event) {
	p.next = next
	return p.emit
}

func (p *planning) emit(ev event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch ev.(type) {
	case event.Started:
		if p.active && p.started {
			return
		}
		p.started = true
		p.next(ev)
		for _, ev := range p.early {
			p.next(ev)
		}
		p.early = nil
		return
	case event.Done:
		if p.active {
			return
		}
	case plan.Progress, plan.Report:
		if !p.started {
			p.early = append(p.early, ev)
			return
		}
	}
	p.next(ev)
}

func (p *planning) begin() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.active {
		return false
	}
	p.active, p.started = true, false
	return true
}

func (p *planning) end() (started bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.active = false
	return p.started
}
