package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/defuse"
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
		for _, aside := range turn.Asides {
			turn.Usage.Add(aside.Usage) // its time passed beside the rounds'
		}
		t.trace.add(turn.Span)
	}
	for _, aside := range t.trace.Asides {
		t.trace.add(aside.Span)
	}
	return t.trace, nil
}

func (s *Span) add(other Span) {
	s.Millis += other.Millis
	s.Usage.Add(other.Usage)
}

func branches(tree session.Tree) []Branch {
	var list []Branch
	task, branchOf := make([]int, len(tree)+1), make([]int, len(tree)+1) // for each entry: its task or edit, and the index of its branch
	edited := make([]bool, len(tree)+1)
	for _, e := range tree {
		task[e.ID], edited[e.ID], branchOf[e.ID] = task[e.Parent], edited[e.Parent] || e.Edit != nil, branchOf[e.Parent]
		if e.Kind == session.Task || e.Edit != nil {
			task[e.ID] = e.ID
		}
		if e.Kind == session.Start || e.Edit != nil || list[branchOf[e.ID]].Last != e.Parent {
			branchOf[e.ID] = len(list)
			list = append(list, Branch{From: e.Parent, Parent: branchOf[e.Parent], Started: e.Time, Edited: edited[e.ID]})
		}
		b := &list[branchOf[e.ID]]
		b.Last, b.Current = e.ID, e.ID == len(tree)
		if e.Kind == session.Reply {
			b.Rounds++
		}
	}
	for i, b := range list {
		if id := task[b.Last]; id != 0 {
			list[i].Title = cmp.Or(tree.EditTitle(tree[id-1]), tree[id-1].Headline())
		}
	}
	return list
}

// tracer groups the entries of a branch into turns and rounds.
type tracer struct {
	journal Journal
	trace   Trace
	pending []Event // those that lead up to the next request
	rounds  int
	edited  bool
	since   time.Time // when the work that the next entry records began
	idle    bool      // the last task has ended
}

func (t *tracer) take(before session.History, e session.Entry) {
	if e.Reopened || e.Kind == session.Branch || e.Kind == session.Task {
		t.since = e.Time
	}
	switch {
	case e.Kind == session.Start:
		return
	case e.Subagent != "" && (e.Kind == session.Action || e.Kind == session.Aside): // the subagent's own trace has it
		return
	case e.Kind == session.Task:
		if !t.idle && len(t.trace.Turns) > 0 {
			t.flush()
		}
		t.trace.Turns = append(t.trace.Turns, Turn{
			Entry: e.ID, Title: e.Headline(), Status: session.Unfinished, Span: Span{Started: e.Time}, Rounds: []Round{},
		})
		t.idle = false
	}
	t.edited = t.edited || e.Edit != nil
	event := t.event(before, e)
	if len(t.trace.Turns) == 0 {
		t.pending = append(t.pending, event)
		return
	}
	turn := &t.trace.Turns[len(t.trace.Turns)-1]
	switch {
	case e.Kind == session.Aside && e.Step == session.Remember, t.idle && (e.Kind == session.Aside || e.Kind == session.Summary):
		t.trace.Asides = append(t.trace.Asides, event)
	case e.Kind == session.Aside:
		turn.Asides = append(turn.Asides, event)
	case e.Kind == session.Reply:
		t.rounds++
		turn.Status, turn.Rounds = session.Unfinished, append(turn.Rounds, Round{
			Entry: e.ID, Number: t.rounds, Step: before.Step(), Model: e.Reply.Model, Title: event.Title, Failed: !e.Answers(), Edited: t.edited,
			Retries: e.Reply.Retries, Fallbacks: e.Reply.Fallbacks, Events: append(t.pending, event),
		})
		t.pending, t.edited, t.idle = nil, false, false
	case len(turn.Rounds) > 0 && t.pending == nil && !precedesRequest(e):
		last := &turn.Rounds[len(turn.Rounds)-1]
		last.Events = append(last.Events, event)
	default:
		t.pending = append(t.pending, event)
	}
	if e.Kind == session.Done {
		markStopped(turn, before, e)
		turn.Status, t.idle = e.Status, true
		t.flush()
	}
}

// markStopped tells a request that the user stopped from one that failed. Only the task's end, done, says which it was.
func markStopped(turn *Turn, before session.History, done session.Entry) {
	reply := event.StoppedReply(before, done)
	if reply == 0 || len(turn.Rounds) == 0 {
		return
	}
	round := &turn.Rounds[len(turn.Rounds)-1]
	if at := slices.IndexFunc(round.Events, func(e Event) bool { return e.Entry == reply }); at >= 0 {
		round.Stopped, round.Events[at].Status = true, "stopped"
	}
}

// precedesRequest reports whether e belongs to the next request, rather than to the last.
func precedesRequest(e session.Entry) bool {
	switch e.Kind {
	case session.Summary:
		return e.Room != nil
	case session.Task, session.Steer, session.Agreed, session.Context, session.Recalled, session.Note, session.Snip, session.Setup:
		return true
	}
	return e.Edit != nil
}

// flush gives the events that no reply has followed a round of their own.
func (t *tracer) flush() {
	if t.pending != nil && len(t.trace.Turns) > 0 {
		turn := &t.trace.Turns[len(t.trace.Turns)-1]
		turn.Rounds = append(turn.Rounds, Round{Number: t.rounds + 1, Title: "no reply", Edited: t.edited, Events: t.pending})
		t.pending = nil
	}
}

// sum adds up the events. Time in which several ran at once counts once.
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
	event := Event{
		Entry: e.ID, Kind: e.Kind, Title: title(before, e), Tool: cmp.Or(e.Tool, e.Role),
		Status: cmp.Or(e.Status, string(e.Step), e.Turn), Tokens: e.Tokens(), Span: Span{Started: e.Time},
	}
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

// title describes in a line the entry that follows before.
func title(before session.History, e session.Entry) string {
	switch {
	case e.Edit != nil && e.Edit.System != nil:
		return fmt.Sprintf("edited the system prompt, and messages (%d)", len(e.Edit.Changes))
	case e.Edit != nil:
		return fmt.Sprintf("edited messages (%d)", len(e.Edit.Changes))
	case e.Kind == session.Branch:
		return fmt.Sprint("went back to entry ", e.Parent)
	case e.Kind == session.Switch:
		return strings.TrimSpace(e.Header.Model + " " + e.Header.Thinking)
	case e.Kind == session.Setup:
		return "another system prompt or other tools"
	case e.Kind == session.Aside && e.Step == session.Remember:
		return "the request for facts to remember"
	case e.Kind == session.Aside && e.Step == session.Summarise:
		return "the request for a summary"
	case e.Kind == session.Recalled:
		return fmt.Sprintf("facts from memory (%d)", len(e.Facts))
	case e.Kind == session.Snip:
		return fmt.Sprintf("shortened entries (%d)", len(e.Snipped))
	case e.Kind == session.Summary && e.Digest != nil:
		return fmt.Sprintf("%s of entries %d to %d", e.Digest.Form, e.Digest.From, e.Digest.Through)
	case e.Kind == session.Context:
		var paths []string
		for _, shown := range e.Shown {
			if !slices.Contains(paths, shown.Path) {
				paths = append(paths, shown.Path)
			}
		}
		return line(cmp.Or(strings.Join(paths, ", "), "no new code"))
	case e.Reply != nil && len(e.Reply.Calls) > 0:
		names := make([]string, len(e.Reply.Calls))
		for i, call := range e.Reply.Calls {
			names[i] = callTitle(call)
		}
		return line(strings.Join(names, ", "))
	case e.Reply != nil:
		return line(e.Reply.Text)
	case e.Kind == session.Task:
		return e.Headline()
	case e.Kind != session.Delegated && e.CallID != "":
		if call, found := callOf(before, e); found {
			return callTitle(call)
		}
	}
	return cmp.Or(line(defuse.Unwrap(e.Text)), strings.ReplaceAll(e.Status, "_", " "))
}

// callOf finds the call that e is about, in the last reply before it.
func callOf(before session.History, e session.Entry) (llm.Call, bool) {
	if reply := before.Last(session.Reply).Reply; reply != nil {
		if at := slices.IndexFunc(reply.Calls, func(call llm.Call) bool { return call.ID == e.CallID }); at >= 0 {
			return reply.Calls[at], true
		}
	}
	return llm.Call{}, false
}

func callTitle(call llm.Call) string { return line(call.Name + " " + session.Subject(call)) }

func line(text string) string { return session.Entry{Text: text}.Headline() }
