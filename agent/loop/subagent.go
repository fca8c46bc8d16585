package loop

import (
	"encoding/json"
	"errors"

	"github.com/lode/lode/agent/llm"
)

// Subagent is where a subagent stands. As an event it comes when one is started,
// when its turn comes, after each of its requests and calls, and last when it has ended.
type Subagent struct {
	ID      string `json:"id"`      // unique in the conversation
	CallID  string `json:"call_id"` // the parent's call that started it
	Kind    string `json:"kind"`
	Task    string `json:"task"`
	Journal string `json:"journal,omitempty"`

	State    SubagentState `json:"state"`
	Status   Status        `json:"status,omitempty"`   // how it ended
	Reason   string        `json:"reason,omitempty"`   // for any status but Completed
	Activity string        `json:"activity,omitempty"` // its latest tool call
	Turns    int           `json:"turns"`
	MaxTurns int           `json:"max_turns"`
	Calls    int           `json:"calls"`
	Usage    llm.Usage     `json:"usage"`
}

// SubagentState is how far a subagent has come.
type SubagentState string

// The states.
const (
	SubagentQueued  SubagentState = "queued" // it waits for others to end
	SubagentRunning SubagentState = "running"
	SubagentEnded   SubagentState = "ended"
)

// Nested is one of a subagent's own events, from its Started to its Done. Those
// of several subagents may be interleaved.
type Nested struct {
	Subagent string
	Event    Event
}

// MarshalJSON gives the inner event its type.
func (n Nested) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(n.Event)
	if err != nil {
		return nil, err
	}
	var inner map[string]json.RawMessage
	if err := json.Unmarshal(data, &inner); err != nil {
		return nil, err
	}
	if inner["type"], err = json.Marshal(n.Event.Type()); err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Subagent string                     `json:"subagent"`
		Event    map[string]json.RawMessage `json:"event"`
	}{n.Subagent, inner})
}

// Type implements [Event].
func (Subagent) Type() string { return "subagent" }

// Type implements [Event].
func (Nested) Type() string { return "nested" }

// ErrNoSubagent is matched by the error for an id that no subagent of the task has.
var ErrNoSubagent = errors.New("no such subagent")

// Subagents lists those of the running task, or else of the last.
func (a *Agent) Subagents() []Subagent {
	list := []Subagent{}
	for _, m := range a.subagents.Load().all() {
		list = append(list, m.update(nil))
	}
	return list
}

// CancelSubagent stops one, if it has not ended, and does not wait for that. Its
// parent is told what it had found, and goes on.
func (a *Agent) CancelSubagent(id string) error {
	m, err := a.subagents.Load().find(id)
	if err == nil {
		m.cancel(errCancelledByUser)
	}
	return err
}
