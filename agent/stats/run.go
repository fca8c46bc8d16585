package stats

import (
	"cmp"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/agent/session"
)

// runsOf replays a journal. A run is a task, with all that came of it on any branch.
func runsOf(tree session.Tree) []Run {
	var (
		runs    []Run
		runOf   = make([]int, len(tree)+1) // by entry
		history session.History
		held    ledger
		tasks   int
	)
	for i, e := range tree {
		if runOf[e.ID] = runOf[e.Parent]; e.Kind == session.Task {
			tasks++
		}
		if e.Kind == session.Start || e.Kind == session.Task && tasks > 1 {
			header := append(history, e).Header()
			runOf[e.ID] = len(runs)
			runs = append(runs, Run{Session: header.Session, Root: header.Root, Model: header.Model, Started: e.Time, Status: Unfinished, Figures: newFigures()})
		} else if run := &runs[runOf[e.ID]]; run.Status == Unfinished && e.Kind != session.Branch && !e.Reopened {
			run.Seconds += max(0, e.Time.Sub(tree[i-1].Time).Seconds())
		}
		runs[runOf[e.ID]].enter(e, history, held)
		if history = append(history, e); e.Kind == session.Branch {
			history = tree.At(e.ID)
		}
		held = held.follow(history)
	}
	return runs
}

// enter counts e, which follows the conversation before.
func (r *Run) enter(e session.Entry, before session.History, held ledger) {
	switch e.Kind {
	case session.Task:
		r.Task = e.Headline()
	case session.Reply:
		r.Model, r.Status = cmp.Or(e.Reply.Model, r.Model), Unfinished
		r.request(before.Step(), e)
		held.share(e.Reply.Usage.Input, r.BySource)
	case session.Aside:
		r.request(session.Step(e.Status), e)
		source := Other
		if e.Subagent != "" {
			source = Subagents
		}
		r.BySource[source] += e.Reply.Usage.Input
	case session.Action, session.Result:
		r.Status = Unfinished
	case session.Test:
		if e.Status != string(agent.TestNotRun) {
			r.Iterations++
		}
	case session.Done:
		r.Status = e.Status
	}
}

func (r *Run) request(step session.Step, e session.Entry) {
	r.Requests++
	r.Retries += e.Reply.Retries
	r.Fallbacks += e.Reply.Fallbacks
	r.charge(step, e.Reply.Usage)
}
