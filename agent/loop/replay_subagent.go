package loop

import (
	"maps"
	"slices"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools/undo"
)

// delegated gives the start or the end of a subagent.
func (r *replayer) delegated(e session.Entry) {
	if e.Status == "" {
		r.call(e)
		r.subagents[e.Subagent] = Subagent{ID: e.Subagent, CallID: e.CallID, Kind: e.Role, Task: e.Text, State: SubagentRunning}
		r.emit(r.subagents[e.Subagent])
	} else if s, found := r.subagents[e.Subagent]; found {
		delete(r.subagents, e.Subagent)
		rest := kept[keptSubagent](e)
		s.State, s.Status, s.Reason, s.Calls = SubagentEnded, Status(e.Status), e.Text, rest.Calls
		r.emit(Nested{s.ID, Done{Status: s.Status, Reason: s.Reason, Answer: rest.Answer, Changes: []undo.Change{}, Turns: s.Turns, Usage: s.Usage}})
		r.emit(s)
	}
}

// charge counts a subagent's request.
func (r *replayer) charge(e session.Entry) {
	if s, found := r.subagents[e.Subagent]; found {
		s.Turns++
		s.Usage.Add(e.Reply.Usage)
		r.subagents[e.Subagent] = s
		r.count(*e.Reply)
	}
}

// dismiss ends the subagents that were at work when lode was killed.
func (r *replayer) dismiss() {
	for _, id := range slices.Sorted(maps.Keys(r.subagents)) {
		r.delegated(session.Entry{Subagent: id, Status: string(Interrupted)})
	}
}
