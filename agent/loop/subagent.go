package loop

import (
	"errors"
)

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
