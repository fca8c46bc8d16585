package view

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

func TestVerdicts(t *testing.T) {
	old := []string{"Old"}
	for want, test := range map[Verdict]event.TestResult{
		{Good, "passed", ""}:                            {Status: event.TestPassed},
		{Bad, "timed out", ""}:                          {Status: event.TestTimedOut},
		{Warning, "not run: declined", ""}:              event.NotRun("declined"),
		{Bad, "failed: no test ran", ""}:                {Status: event.TestFailed, Reason: "no test ran"},
		{Warning, "failed as before the task: Old", ""}: {Status: event.TestFailed, AsBefore: true, AlreadyFailing: old},
		{Bad, "failed with exit 1: A, B, C and 1 more", "; failing before the task: Old"}: {
			Status: event.TestFailed, ExitCode: 1, Failed: []string{"A", "B", "C", "D"}, AlreadyFailing: old,
		},
	} {
		if got := VerdictOf(test); got != want {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}
