package stats

import (
	"cmp"
	"strings"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/agent/session"
)

// runsOf replays a conversation. Each task after the first opens another run.
func runsOf(h session.History) []Run {
	header := h[0].Header
	var runs []Run
	held, tasks := newLedger(), 0
	for i, e := range h {
		if e.Kind == session.Task {
			tasks++
		}
		if e.Kind == session.Start || e.Kind == session.Task && tasks > 1 {
			runs = append(runs, Run{Session: header.Session, Root: header.Root, Model: header.Model, Started: e.Time, Status: Unfinished, Figures: newFigures()})
		}
		run := &runs[len(runs)-1]
		if run.Status == Unfinished {
			run.Seconds = max(0, e.Time.Sub(run.Started).Seconds())
		}
		switch e.Kind {
		case session.Task:
			run.Task = headline(e.Text)
		case session.Reply:
			run.Model = cmp.Or(e.Reply.Model, run.Model)
			run.Requests++
			run.Retries += e.Reply.Retries
			run.Fallbacks += e.Reply.Fallbacks
			run.charge(h[:i].Step(), e.Reply.Usage)
			held.share(e.Reply.Usage.Input, run.BySource)
		case session.Test:
			if e.Status != string(agent.TestNotRun) {
				run.Iterations++
			}
		case session.Done:
			run.Status = e.Status
		}
		held.enter(e)
	}
	return runs
}

func headline(task string) string {
	const most = 100
	line, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
	if runes := []rune(line); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return strings.TrimSpace(line)
}
