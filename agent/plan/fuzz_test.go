package plan

import (
	"reflect"
	"testing"

	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func FuzzPlan(f *testing.F) {
	for _, text := range []string{
		"# T\n## Goal\ng\n## Files\n- a\n## Milestone 1: m\nw\nAcceptance:\n- [ ] c\nCheck: `true`\n## Risks\n- r\n",
		"```md\n**Goal:** g\r\nMilestones:\n1. m\n   - Done when: c\n   - Verify:\n   ~~~sh\n   true\n   ~~~\n```",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse(text)
		if err != nil {
			return
		}
		if d.Goal == "" || d.Title == "" || len(d.Milestones) == 0 {
			t.Errorf("%+v is taken", d)
		}
		for _, m := range d.Milestones {
			if m.Title == "" || len(m.Criteria) == 0 {
				t.Errorf("%+v is taken", m)
			}
		}
		if again, err := Parse(d.Text); err != nil || !reflect.DeepEqual(again, d) {
			t.Errorf("%+v is read back as %+v: %v", d, again, err)
		}
	})
}
