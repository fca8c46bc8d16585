package main

import (
	"testing"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/session"
)

func TestTheHintOffersYesOnlyWhereItHelps(t *testing.T) {
	var flags agentFlags
	flags.Rules.Safety.Mode = agent.Bypass
	for edit, want := range map[*session.Edit]bool{nil: true, {}: false} {
		if got := flags.after(session.History{{Edit: edit}}).Rules.Safety.Mode; (got == agent.Bypass) != want {
			t.Errorf("after the edit %v: %v", edit, got)
		}
	}
}
