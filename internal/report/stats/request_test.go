package stats

import (
	"maps"
	"slices"
	"strings"
	"testing"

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
