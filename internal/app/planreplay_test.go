package app_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/testkit/modeltest"
)

func TestAReplayHasTheMilestones(t *testing.T) {
	c, _ := planConversation(t, modeltest.Say("# T\n## Milestone 1: One\n- a\nCheck: `true`\n## Milestone 2: Two\n- b\nCheck: `false`"),
		modeltest.Use("no_change", `{"reason":"It is there."}`), modeltest.Say("Done."), modeltest.Say("Still done."))
	_, _ = c.Do(t.Context(), app.DraftPlan("two things"))
	p, _, _ := c.OpenPlan()
	if _, err := c.Do(t.Context(), app.RunPlan(p.ID, 0, nil)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, past := range plan.Replay(c.Journal().History()) {
		if m, ok := past.Event.(plan.Progress); ok {
			got = append(got, fmt.Sprintf("%d/%d %s %s", m.Number, m.Of, m.Title, m.State))
		}
	}
	if want := []string{"1/2 One running", "1/2 One done", "2/2 Two running", "2/2 Two stopped"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
