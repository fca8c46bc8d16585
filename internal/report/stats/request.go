package stats

import (
	"time"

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

// Itemise reports on one journal.
func Itemise(tree session.Tree) Bill {
	bill := Bill{Requests: []Request{}, Total: newFigures()}
	bill.Runs = append([]Run{}, replay(tree, func(r Request) { bill.Requests = append(bill.Requests, r) })...)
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
