package acp

import (
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/view"
)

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
