package stats

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func TestABillsRequestsAddUpToItsTotal(t *testing.T) {
	reply := func(usage llm.Usage) *llm.Reply { return &llm.Reply{Usage: usage} }
	tree := session.Tree{
		{Kind: session.Start, Header: &session.Header{System: "Work."}},
		{Kind: session.Task, Text: "first"},
		{Kind: session.Context, Text: strings.Repeat("code ", 200)},
		{Kind: session.Reply, Reply: reply(llm.Usage{Input: 400, Output: 7, Cost: 0.5})},
		{Kind: session.Aside, Step: session.Delegate, Subagent: "a", Reply: reply(llm.Usage{Input: 50, Unpriced: true})},
		{Kind: session.Result, Tool: "bash", Text: strings.Repeat("output ", 200)},
		{Kind: session.Reply, Reply: reply(llm.Usage{Input: 900, Cached: 400, Cost: 0.25})},
		{Kind: session.Task, Text: "second"},
		{Kind: session.Aside, Step: session.Summarise, Reply: reply(llm.Usage{Input: 60, Estimated: true})},
	}
	for i := range tree {
		tree[i].ID, tree[i].Parent = i+1, i
	}
	bill := Itemise(tree)
	sum, steps := newFigures(), []session.Step{}
	for _, r := range bill.Requests {
		sum.Usage.Add(r.Usage)
		steps = append(steps, r.Step)
		for source, tokens := range r.BySource {
			sum.BySource[source] += tokens
		}
	}
	want := llm.Usage{Input: 1410, Output: 7, Cached: 400, Cost: 0.75, Estimated: true, Unpriced: true}
	if sum.Usage != want || bill.Total.Usage != want || !maps.Equal(sum.BySource, bill.Total.BySource) {
		t.Errorf("the requests come to %+v, and the total is %+v", sum, bill.Total)
	}
	if !slices.Equal(steps, []session.Step{session.Plan, session.Delegate, session.Act, session.Summarise}) {
		t.Fatalf("got the steps %v", steps)
	}
	first, delegated, second, summary := bill.Requests[0], bill.Requests[1], bill.Requests[2], bill.Requests[3]
	if first.BySource[RetrievedCode] < 300 || first.BySource[CommandOutput] != 0 || second.BySource[CommandOutput] < 400 ||
		delegated.BySource[Subagents] != 50 || summary.Run != 1 || summary.Entry != 9 {
		t.Errorf("got %+v", bill.Requests)
	}
}

func TestEveryRequestOfAJournalCountsOnce(t *testing.T) {
	reply := func(input int) *llm.Reply { return &llm.Reply{Usage: llm.Usage{Input: input}} }
	tree := session.Tree{
		{Kind: session.Start, Header: &session.Header{System: "Work."}},
		{Kind: session.Task, Text: "first"},
		{Kind: session.Reply, Reply: reply(1)},
		{Kind: session.Done, Status: "max_turns"},
		{Kind: session.Reply, Reply: reply(10), Reopened: true}, // and then killed
		{Kind: session.Reply, Reply: reply(100), Reopened: true},
		{Kind: session.Done, Status: "completed"},
		{Kind: session.Aside, Step: session.Remember, Reply: reply(1000)},
		{Kind: session.Task, Text: "left behind"},
		{Kind: session.Reply, Reply: reply(20)},
		{Kind: session.Branch, Parent: 8},
		{Kind: session.Task, Text: "in its place"},
		{Kind: session.Reply, Reply: reply(30)},
	}
	var now time.Time
	for i := range tree {
		e := &tree[i]
		if now = now.Add(time.Second); e.Reopened {
			now = now.Add(time.Hour)
		}
		if e.ID, e.Time = i+1, now; e.Kind != session.Branch {
			e.Parent = i
		}
	}
	runs := Itemise(tree).Runs
	if len(runs) != 3 || runs[1].Usage.Input != 20 || runs[2].Usage.Input != 30 || runs[2].Task != "in its place" {
		t.Fatalf("got %+v", runs)
	}
	first, shared := runs[0], 0
	for _, tokens := range first.BySource {
		shared += tokens
	}
	if first.Status != "completed" || first.Requests != 4 || first.Usage.Input != 1111 || shared != 1111 || first.ByStep["remember"].Input != 1000 || first.Seconds != 4 {
		t.Errorf("got %+v", first)
	}
}
