package chat

import (
	"strings"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
)

func TestRemarksTellASummaryFromATaskLeftOut(t *testing.T) {
	room := &session.Room{Before: 12_300, After: 900}
	for want, ev := range map[string]event.Summary{
		"summarised earlier messages: 12.3k to 900 tokens": {Room: room},
		"left out an earlier task: 12.3k to 900 tokens":    {Room: room, Form: session.Refresh},
		"a summary is not used: it is too long":            {Stage: session.SummaryRejected, Reason: "it is too long"},
		"":                                                 {Stage: session.SummaryStarted},
	} {
		if got := strings.Join(Remarks(ev), "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
