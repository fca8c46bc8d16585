package view

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// Fold follows one conversation. The zero value is ready, and is for one goroutine at a time.
type Fold struct {
	// The work that has not ended, which a front end may read between events.
	Milestone  *Milestone
	Retrieving bool
	Test       *Test
	Subagents  []Subagent
	calls      []Call // the subagents' included

	// Of this turn.
	replied      bool
	refusedEdits int
}

// Calls lists the agent's own calls that are running, except those that a subagent stands for.
func (f *Fold) Calls() []Call {
	return slices.DeleteFunc(slices.Clone(f.calls), func(c Call) bool { return c.Key.Subagent != "" || c.Delegated })
}

// Take gives the item for the next event. That is nil for those of a subagent's events that are only for its parent.
func (f *Fold) Take(ev event.Event) Item {
	switch e := ev.(type) {
	case event.Started:
		f.replied, f.refusedEdits = false, 0
	case event.Said:
		return Message{Text: session.WithFiles(e.Text, e.Files), Images: e.Images}
	case event.Steered:
		return Message{Text: session.WithFiles(e.Text, e.Files), Images: e.Images, Steering: true}
	case event.Text:
		return Speech(e.Text)
	case event.Reasoning:
		return Thought(e.Text)
	case event.Replied:
		f.replied = true
		return ReplyEnd{}
	case event.Retrieving:
		f.Retrieving = true
		return Retrieval{Running: true}
	case event.Retrieved:
		f.Retrieving = false
	case event.Testing:
		f.Test = new(testOf("", e.Command, e.Check, nil))
	case event.TestProgress:
		f.Test = new(testOf("", e.Command, false, nil))
		f.Test.Stage = Stage(e)
		return *f.Test
	case event.TestResult:
		f.Test = nil
	case event.Subagent:
		return f.subagent(e)
	case event.Nested:
		return f.nested(e)
	case plan.Progress:
		f.Milestone = nil
		if e.State == plan.Running {
			f.Milestone = &Milestone{e}
		}
		return Milestone{e}
	case plan.Report:
		f.Milestone = nil
		return PlanOf(e)
	case event.Done:
		f.calls, f.Test, f.Retrieving = nil, nil, false
		return Ending{e, f.refusedEdits}
	}
	if item := f.work("", ev); item != nil {
		return item
	}
	_, learned := ev.(memory.Remembered) // learning from one task goes on during the next
	return Remark{Texts: Remarks(ev), Cause: ev, Background: learned}
}

// work gives the items that the agent and its subagents have in common, and nil for any other event.
func (f *Fold) work(subagent string, ev event.Event) Item {
	switch e := ev.(type) {
	case event.Retrieved:
		return Retrieval{Retrieved: e, Files: filesOf(e.Places), FollowUp: f.replied}
	case event.ToolCall:
		return f.call(subagent, e)
	case event.ToolResult:
		return f.result(subagent, e)
	case event.Testing:
		return testOf(subagent, e.Command, e.Check, nil)
	case event.TestResult:
		return testOf(subagent, e.Command, e.Check, &e)
	case event.Notice:
		return Remark{Texts: Remarks(e), Cause: e}
	}
	return nil
}

func filesOf(places []event.Place) (files []string) {
	for _, place := range places {
		if !slices.Contains(files, place.Path) {
			files = append(files, place.Path)
		}
	}
	return files
}

// Stage says in words how far a test run has come.
func Stage(e event.TestProgress) string {
	if e.Closest {
		return "closest to the change"
	}
	return "whole suite"
}

func testOf(subagent, command string, check bool, result *event.TestResult) Test {
	test := Test{Key: testKey(subagent), Name: "test", Command: command, Result: result}
	if check {
		test.Name = "check"
	}
	return test
}

func (f *Fold) call(subagent string, e event.ToolCall) Call {
	var args struct {
		Path      string
		StartLine int `json:"start_line"`
	}
	_ = json.Unmarshal([]byte(e.Arguments), &args) // the result says what is wrong with them
	call := Call{ToolCall: e, Key: callKey(subagent, e.ID), Path: args.Path, Line: args.StartLine}
	call.About = cmp.Or(e.Subject, session.Subject(llm.Call{Arguments: e.Arguments}))

	kept := call
	kept.Old, kept.New = "", "" // a front end keeps ended calls, and would keep every version of every file
	f.calls = append(f.calls, kept)
	return call
}

func (f *Fold) result(subagent string, e event.ToolResult) Call {
	key := callKey(subagent, e.ID)
	at := f.callAt(key)
	if at < 0 {
		return Call{Key: key, Result: &e, Late: true}
	}
	call := f.calls[at]
	f.calls = slices.Delete(f.calls, at, at+1)
	call.Result = &e
	if e.Status == tools.Denied && call.Effect == tools.Changes {
		f.refusedEdits++
	}
	return call
}

func (f *Fold) callAt(key Key) int {
	return slices.IndexFunc(f.calls, func(c Call) bool { return c.Key == key })
}

func (f *Fold) subagentAt(id string) int {
	return slices.IndexFunc(f.Subagents, func(s Subagent) bool { return s.ID == id })
}

func (f *Fold) subagent(e event.Subagent) Subagent {
	at := f.subagentAt(e.ID)
	s := Subagent{Subagent: e, Key: Key{Subagent: e.ID}, Call: callKey("", e.CallID), New: at < 0}
	if s.New {
		at = len(f.Subagents)
		f.Subagents = append(f.Subagents, s)
		if call := f.callAt(s.Call); call >= 0 {
			f.calls[call].Delegated = true
		}
	}
	s.Answer = f.Subagents[at].Answer
	f.Subagents[at] = s
	if e.State == event.SubagentEnded {
		f.Subagents = slices.Delete(f.Subagents, at, at+1)
	}
	return s
}

func (f *Fold) nested(n event.Nested) Item {
	if item := f.work(n.Subagent, n.Event); item != nil {
		return Nested{n.Subagent, item}
	}
	done, ended := n.Event.(event.Done)
	if at := f.subagentAt(n.Subagent); ended && at >= 0 {
		f.Subagents[at].Answer = done.Answer
	}
	return nil
}
