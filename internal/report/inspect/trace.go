package inspect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Journal is a session as it was when it was read.
type Journal struct {
	Saved session.Saved
	Tree  session.Tree
}

// Read needs no lock, and may run beside a task.
func Read(saved session.Saved) (Journal, error) {
	tree, err := session.Read(saved.Path)
	return Journal{saved, tree}, err
}

// end is at, or for 0 the end of the present branch.
func (j Journal) end(at int) (int, error) {
	at = cmp.Or(at, len(j.Tree))
	return at, j.Tree.Check(at)
}

// Trace follows the branch that ends at the given entry, or for 0 the present one.
func (j Journal) Trace(at int) (Trace, error) {
	at, err := j.end(at)
	if err != nil {
		return Trace{}, err
	}
	path := j.Tree.Path(at)
	t := tracer{journal: j, trace: Trace{
		Session: path[0].Header.Session, Model: path.Header().Model, Span: Span{Started: path[0].Time},
		At: at, Edited: path.SinceEdit() != nil, Branches: branches(j.Tree), Turns: []Turn{},
	}}
	for i := range path {
		t.take(path[:i], path[i])
	}
	t.flush()
	for i := range t.trace.Turns {
		turn := &t.trace.Turns[i]
		for k := range turn.Rounds {
			turn.Rounds[k].sum()
			turn.add(turn.Rounds[k].Span)
		}
		t.trace.add(turn.Span)
	}
	return t.trace, nil
}

func (s *Span) add(other Span) {
	s.Millis += other.Millis
	s.Usage.Add(other.Usage)
}

func branches(tree session.Tree) []Branch {
	var list []Branch
	task, on := make([]int, len(tree)+1), make([]int, len(tree)+1) // by entry
	edited := make([]bool, len(tree)+1)
	for _, e := range tree {
		if task[e.ID], edited[e.ID] = task[e.Parent], edited[e.Parent] || e.Edit != nil; e.Kind == session.Task {
			task[e.ID] = e.ID
		}
		if on[e.ID] = on[e.Parent]; e.Kind == session.Start || e.Edit != nil || list[on[e.ID]].Last != e.Parent {
			on[e.ID], list = len(list), append(list, Branch{From: e.Parent, Parent: on[e.Parent], Started: e.Time, Edited: edited[e.ID]})
		}
		b := &list[on[e.ID]]
		if b.Last, b.Current = e.ID, e.ID == len(tree); e.Kind == session.Reply {
			b.Rounds++
		}
	}
	for i, b := range list {
		if id := task[b.Last]; id != 0 {
			list[i].Title = tree[id-1].Headline()
		}
	}
	return list
}

type tracer struct {
	journal Journal
	trace   Trace
	leading []Event // those that lead up to the next request
	rounds  int
	step    session.Step
	edited  bool
	calls   []llm.Call // of the last reply
	since   time.Time  // when the work that the next entry records began
	resting bool       // the last task has ended
}

func (t *tracer) take(before session.History, e session.Entry) {
	if e.Reopened || e.Kind == session.Branch || e.Kind == session.Task {
		t.since = e.Time
	}
	switch {
	case e.Kind == session.Start, e.Subagent != "" && e.Kind == session.Action: // the subagent's own trace has it
		return
	case e.Kind == session.Task:
		if !t.resting && len(t.trace.Turns) > 0 {
			t.flush()
		}
		t.trace.Turns = append(t.trace.Turns, Turn{Entry: e.ID, Title: e.Headline(), Status: session.Unfinished, Span: Span{Started: e.Time}, Rounds: []Round{}})
		t.step, t.resting = session.Plan, false
	case e.Kind == session.Aside && e.Subagent != "":
		return
	case e.Kind == session.Test && e.Text != "":
		t.step = session.Reflect
	}
	t.edited = t.edited || e.Edit != nil
	event := t.event(before, e)
	if len(t.trace.Turns) == 0 {
		t.leading = append(t.leading, event)
		return
	}
	turn := &t.trace.Turns[len(t.trace.Turns)-1]
	switch {
	case e.Kind == session.Reply:
		t.rounds++
		turn.Status, turn.Rounds = session.Unfinished, append(turn.Rounds, Round{
			Entry: e.ID, Number: t.rounds, Step: t.step, Model: e.Reply.Model, Title: event.Title, Failed: !e.Answers(), Edited: t.edited,
			Retries: e.Reply.Retries, Fallbacks: e.Reply.Fallbacks, Events: append(t.leading, event),
		})
		if t.leading, t.edited, t.resting, t.calls = nil, false, false, e.Reply.Calls; e.Answers() {
			t.step = session.Act
		}
	case len(turn.Rounds) > 0 && t.leading == nil && !leads(e, t.resting):
		last := &turn.Rounds[len(turn.Rounds)-1]
		last.Events = append(last.Events, event)
	default:
		t.leading = append(t.leading, event)
	}
	if e.Kind == session.Done {
		turn.Status, t.resting = e.Status, true
		t.flush()
	}
}

// leads reports whether e belongs to the next request, rather than to the last.
func leads(e session.Entry, resting bool) bool {
	switch e.Kind {
	case session.Summary:
		return !resting && e.Room != nil
	case session.Task, session.Steer, session.Agreed, session.Context, session.Recalled, session.Note, session.Snip, session.Setup:
		return true
	}
	return e.Edit != nil
}

// flush gives the events that no reply has followed a round of their own.
func (t *tracer) flush() {
	if t.leading != nil && len(t.trace.Turns) > 0 {
		turn := &t.trace.Turns[len(t.trace.Turns)-1]
		turn.Rounds = append(turn.Rounds, Round{Number: t.rounds + 1, Title: "no reply", Edited: t.edited, Events: t.leading})
		t.leading = nil
	}
}

// sum counts the time in which something was at work, and none twice.
func (r *Round) sum() {
	events := slices.SortedStableFunc(slices.Values(r.Events), func(a, b Event) int { return a.Started.Compare(b.Started) })
	r.Started = events[0].Started
	end, busy := r.Started, time.Duration(0)
	for _, e := range events {
		r.Usage.Add(e.Usage)
		if until := e.Started.Add(time.Duration(e.Millis) * time.Millisecond); until.After(end) {
			busy += min(until.Sub(end), until.Sub(e.Started))
			end = until
		}
	}
	r.Millis = busy.Milliseconds()
}

func (t *tracer) event(before session.History, e session.Entry) Event {
	event := Event{Entry: e.ID, Kind: e.Kind, Title: title(e, t.calls), Tool: cmp.Or(e.Tool, e.Role), Status: cmp.Or(e.Status, string(e.Step), e.Turn), Tokens: e.Tokens(), Span: Span{Started: e.Time}}
	switch e.Kind {
	case session.Reply, session.Aside:
		event.Usage, event.Started = e.Reply.Usage, e.Time.Add(-time.Duration(e.Millis)*time.Millisecond)
		if e.Kind == session.Reply && e.Through == 0 { // the journal has no time for it
			event.Started = t.since
		}
	case session.Result, session.Context, session.Test:
		event.Started = t.since
	case session.Branch:
		if e.Edit != nil {
			event.Kind = "edit"
		}
	case session.Switch:
		if was := before.Last(session.Start, session.Switch).Header; was.Model == e.Header.Model && was.Thinking == e.Header.Thinking {
			event.Title = "settings changed"
		}
	}
	event.Millis = max(0, e.Time.Sub(event.Started).Milliseconds())
	switch e.Kind {
	case session.Aside, session.Summary, session.Queued: // they come while other work goes on
	case session.Delegated:
		if e.Status == "" {
			t.nest(&event, e.Subagent)
		}
	default:
		t.since = e.Time
	}
	return event
}

func (t *tracer) nest(event *Event, id string) {
	if t.journal.Saved.Parent() != "" || strings.Trim(id, "0123456789") != "" {
		event.Problem = "the journal names no subagent that it could have"
		return
	}
	child, err := Read(t.journal.Saved.Subagent(id))
	if err != nil {
		event.Problem = err.Error()
		return
	}
	trace, _ := child.Trace(0) // a journal has a last entry
	event.Subagent, event.Span = &trace, trace.Span
}
