package acp

import (
	"context"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/term"
)

func (t *thread) draftPlan(ctx context.Context, m message) (agent.Done, error) {
	switch _, open, err := t.conversation.OpenPlan(); {
	case err != nil:
		return agent.Done{}, err
	case open:
		return agent.Done{}, invalid("this session has a plan already: say what to change, or close it with /cancel-plan")
	case m.text == "":
		return agent.Done{}, invalid("name the task: /plan TASK")
	}
	return t.conversation.DraftPlan(ctx, paragraphs(m.text, m.context))
}

func (t *thread) runPlan(ctx context.Context, _ message) (agent.Done, error) {
	p, err := t.openPlan()
	switch {
	case err != nil:
		return agent.Done{}, err
	case p.State == plan.Waiting || p.State == plan.Drafting:
		return agent.Done{}, invalid("%s", advice(p))
	}
	return t.conversation.RunPlan(ctx, p.ID, 0, nil)
}

func (t *thread) cancelPlan(context.Context, message) (agent.Done, error) {
	p, err := t.openPlan()
	if err != nil {
		return agent.Done{}, err
	}
	store, err := t.conversation.Plans()
	if err == nil {
		_, err = store.Cancel(p.ID)
	}
	if err != nil {
		return agent.Done{}, err
	}
	t.send(milestones(plan.Report{}))
	return t.report("The plan is cancelled.")
}

func (t *thread) openPlan() (plan.Plan, error) {
	p, open, err := t.conversation.OpenPlan()
	if err == nil && !open {
		err = invalid("this session has no open plan: /plan TASK drafts one")
	}
	return p, err
}

// showOpenPlan tells a host that has loaded the session where its plan stands.
func (t *thread) showOpenPlan() {
	if p, err := t.openPlan(); err == nil {
		t.showPlan(p.ID)
		t.view.say(advice(p))
	}
}

// showPlan sends all the milestones, as each update replaces the last.
func (t *thread) showPlan(id string) {
	if store, err := t.conversation.Plans(); err == nil { // the task's status covers a plan that cannot be read
		if report, err := store.Show(id, 0); err == nil {
			t.send(milestones(report))
		}
	}
}

func milestones(r plan.Report) sdk.SessionUpdate {
	entries := []sdk.PlanEntry{}
	if r.Document == nil {
		return sdk.UpdatePlan(entries...)
	}
	for i, m := range r.Document.Milestones {
		entry := sdk.PlanEntry{Content: term.CleanLine(m.Title), Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending}
		if r.Run != nil && r.Run.Revision == r.Revision && i < len(r.Run.Milestones) {
			progress := r.Run.Milestones[i]
			switch progress.State {
			case plan.Running:
				entry.Status = sdk.PlanEntryStatusInProgress
			case plan.Done, plan.Unverified:
				entry.Status = sdk.PlanEntryStatusCompleted
			}
			if progress.Reason != "" { // the protocol has no status for these
				entry.Content += term.CleanLine(fmt.Sprintf(" (%s: %s)", progress.State, progress.Reason))
			}
		}
		entries = append(entries, entry)
	}
	return sdk.UpdatePlan(entries...)
}

// advice says where p stands, and what takes it further.
func advice(p plan.Plan) string {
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
