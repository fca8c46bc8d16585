package acp

import (
	"context"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/view"
)

func (t *thread) draftPlan(ctx context.Context, m message) (event.Done, error) {
	switch _, open, err := t.conversation.OpenPlan(); {
	case err != nil:
		return event.Done{}, err
	case open:
		return event.Done{}, app.ErrHasPlan
	case m.text == "":
		return event.Done{}, invalid("name the task: /plan TASK")
	}
	return t.conversation.Do(ctx, app.DraftPlan(paragraphs(m.text, m.context)))
}

func (t *thread) runPlan(ctx context.Context, _ message) (event.Done, error) {
	return t.conversation.Do(ctx, app.RunOpenPlan())
}

func (t *thread) cancelPlan(context.Context, message) (event.Done, error) {
	if err := t.conversation.CancelOpenPlan(); err != nil {
		return event.Done{}, err
	}
	t.send(milestones(plan.Report{}))
	return t.report("The plan is cancelled.")
}

// showOpenPlan tells a host that has loaded the session where its plan stands.
func (t *thread) showOpenPlan() {
	if p, open, _ := t.conversation.OpenPlan(); open {
		t.showPlan(p.ID)
		t.view.say(app.PlanAdvice(p))
	}
}

// showPlan sends all the milestones, as each update replaces the last.
func (t *thread) showPlan(id string) {
	if store, err := app.Plans(t.conversation.Project.Root); err == nil { // the task's status covers a plan that cannot be read
		if report, err := store.Show(id, 0); err == nil {
			t.send(milestones(report))
		}
	}
}

func milestones(r plan.Report) sdk.SessionUpdate {
	entries := []sdk.PlanEntry{}
	for _, m := range view.PlanOf(r).Milestones {
		entry := sdk.PlanEntry{Content: term.CleanLine(m.Title), Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending}
		switch m.State {
		case plan.Running:
			entry.Status = sdk.PlanEntryStatusInProgress
		case plan.Done, plan.Unverified:
			entry.Status = sdk.PlanEntryStatusCompleted
		}
		if m.Reason != "" { // the protocol has no status for these
			entry.Content += term.CleanLine(fmt.Sprintf(" (%s: %s)", m.State, m.Reason))
		}
		entries = append(entries, entry)
	}
	return sdk.UpdatePlan(entries...)
}
