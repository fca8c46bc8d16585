package stats

import (
	"cmp"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
)

// runsOf replays a journal. A run is a task, with all that came of it on any branch.
func runsOf(tree session.Tree) []Run { return replay(tree, func(Request) {}) }

// replay is runsOf, and tells each of every request.
func replay(tree session.Tree, each func(Request)) []Run {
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
		run := &runs[runOf[e.ID]]
		if run.enter(e); e.Kind == session.Reply || e.Kind == session.Aside {
			request := requestOf(e, history, held)
			request.Run, request.Model = runOf[e.ID], cmp.Or(e.Reply.Model, run.Model)
			run.count(request)
			each(request)
		}
		if history = append(history, e); e.Kind == session.Branch {
			history = tree.At(e.ID)
		}
		held = held.follow(history)
	}
	return runs
}

// enter notes what e says of how the run went.
func (r *Run) enter(e session.Entry) {
	switch e.Kind {
	case session.Task:
		r.Task = e.Headline()
	case session.Reply:
		r.Model, r.Status = cmp.Or(e.Reply.Model, r.Model), Unfinished
	case session.Action, session.Result:
		r.Status = Unfinished
	case session.Test:
		if e.Status != string(event.TestNotRun) {
			r.Iterations++
		}
	case session.Done:
		r.Status = e.Status
	}
}

func (r *Run) count(request Request) {
	r.Requests++
	r.Retries += request.Retries
	r.Fallbacks += request.Fallbacks
	r.charge(request.Step, request.Usage)
	for source, tokens := range request.BySource {
		r.BySource[source] += tokens
	}
}
