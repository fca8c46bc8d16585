package agent

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/undo"
)

// What an entry's Event holds, for [Replay] alone. That of a Test entry is a TestResult.
type (
	keptDone struct {
		Changes []undo.Change `json:"changes,omitempty"`
		Test    *TestResult   `json:"test,omitempty"`
	}
	keptSubagent struct {
		Calls  int    `json:"calls"`
		Answer string `json:"answer,omitempty"`
	}
)

func keep(event any) json.RawMessage {
	data, _ := json.Marshal(event) // it is of words and numbers
	return data
}

// kept is the zero value for an entry that has no Event.
func kept[T any](e session.Entry) (event T) {
	_ = json.Unmarshal(e.Event, &event) // the entry's other fields stand in
	return event
}

// brief leaves out the failures, which a Test entry has as its Text.
func brief(result *TestResult) *TestResult {
	if result == nil {
		return nil
	}
	short := *result
	short.Failures = ""
	return &short
}

// delegated gives the start or the end of a subagent.
func (r *replayer) delegated(e session.Entry) {
	if e.Status == "" {
		r.call(e)
		r.subagents[e.Subagent] = Subagent{ID: e.Subagent, CallID: e.CallID, Kind: e.Tool, Task: e.Text, State: SubagentRunning}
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
