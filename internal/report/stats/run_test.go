package stats

import (
	"testing"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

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
	runs := runsOf(tree)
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
