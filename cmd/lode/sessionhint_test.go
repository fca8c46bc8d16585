package main

import (
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/session"
)

func TestTheHintOffersYesOnlyWhereItHelps(t *testing.T) {
	var flags agentFlags
	flags.Rules.Safety.Mode = approve.Bypass
	for edit, want := range map[*session.Edit]bool{nil: true, {}: false} {
		if got := flags.after(session.History{{Edit: edit}}).Rules.Safety.Mode; (got == approve.Bypass) != want {
			t.Errorf("after the edit %v: %v", edit, got)
		}
	}
}
