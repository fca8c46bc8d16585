package task

import (
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/session"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func TestTheHintOffersYesOnlyWhereItHelps(t *testing.T) {
	for edit, want := range map[*session.Edit]bool{nil: true, {}: false} {
		if got := yesHelps(approve.Bypass, session.History{{Edit: edit}}); got != want {
			t.Errorf("after the edit %v: %v", edit, got)
		}
	}
}
