package stats

import (
	"cmp"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Request is one request to a model: the conversation's, a subagent's, or one aside, as for a summary.
type Request struct {
	Entry     int          `json:"entry"` // of the journal, which holds its reply or its cost
	Run       int          `json:"run"`   // an index of [Bill.Runs]
	Time      time.Time    `json:"time"`
	Step      session.Step `json:"step"`
	Subagent  string       `json:"subagent,omitempty"`
	Model     string       `json:"model"`
	Retries   int          `json:"retries,omitempty"`
	Fallbacks int          `json:"fallbacks,omitempty"`
	Usage     llm.Usage    `json:"usage"`
	// BySource is as that of [Figures], but may lack a source that had no share.
	BySource map[Source]int `json:"estimated_input_by_source"`
}

// Bill is one session's requests, on every branch and oldest first, with the sums that [Read] gives of them.
type Bill struct {
	Requests []Request `json:"requests"`
	Runs     []Run     `json:"runs"`
	Total    Figures   `json:"total"`
}

// Itemise reports on one journal. A run is a task, with all that came of it on any branch.
func Itemise(tree session.Tree) Bill {
	bill := Bill{Requests: []Request{}, Runs: []Run{}, Total: newFigures()}
	var (
		runOf   = make([]int, len(tree)+1) // by entry
		history session.History
		held    ledger
		tasks   int
	)
	for i, e := range tree {
		runOf[e.ID] = runOf[e.Parent]
		if e.Kind == session.Task {
			tasks++
		}
		if e.Kind == session.Start || e.Kind == session.Task && tasks > 1 { // the first task's run begins with the journal
			header := append(history, e).Header()
			runOf[e.ID] = len(bill.Runs)
			bill.Runs = append(bill.Runs, Run{
				Session: header.Session, Root: header.Root, Model: header.Model, Started: e.Time,
				Status: session.Unfinished, Figures: newFigures(),
			})
		} else if run := &bill.Runs[runOf[e.ID]]; run.Status == session.Unfinished && e.Kind != session.Branch && !e.Reopened {
			run.Seconds += max(0, e.Time.Sub(tree[i-1].Time).Seconds())
		}
		run := &bill.Runs[runOf[e.ID]]
		run.update(e)
		if e.Kind == session.Reply || e.Kind == session.Aside {
			request := requestOf(e, history, held)
			request.Run, request.Model = runOf[e.ID], cmp.Or(e.Reply.Model, run.Model)
			run.count(request)
			bill.Requests = append(bill.Requests, request)
		}
		history = append(history, e)
		if e.Kind == session.Branch {
			history = tree.At(e.ID)
		}
		held = held.follow(history)
	}
	for _, run := range bill.Runs {
		bill.Total.add(run.Figures)
	}
	return bill
}

// requestOf reads a reply or an aside, which follows the conversation before.
func requestOf(e session.Entry, before session.History, held ledger) Request {
	r := Request{
		Entry: e.ID, Time: e.Time, Step: e.Step, Subagent: e.Subagent,
		Retries: e.Reply.Retries, Fallbacks: e.Reply.Fallbacks, Usage: e.Reply.Usage, BySource: map[Source]int{},
	}
	switch {
	case e.Kind == session.Reply:
		r.Step = before.Step()
		held.share(r.Usage.Input, r.BySource)
	case e.Subagent != "":
		r.BySource[Subagents] = r.Usage.Input
	default:
		r.BySource[Other] = r.Usage.Input
	}
	return r
}

// update notes what e says of how the run went.
func (r *Run) update(e session.Entry) {
	switch e.Kind {
	case session.Task:
		r.Task = e.Headline()
	case session.Reply:
		r.Model, r.Status = cmp.Or(e.Reply.Model, r.Model), session.Unfinished
	case session.Action, session.Result:
		r.Status = session.Unfinished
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
