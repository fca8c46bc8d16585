package undo

import "slices"

// step is an action that ended.
type step struct {
	line
	number int // among those of its task, from 0
	// turns holds the times at which it was taken back, made again, taken back and so on.
	turns []int64
}

func (s step) undone() bool { return len(s.turns)%2 == 1 }

func (s step) undoneAt(moment int64) bool {
	before, _ := slices.BinarySearch(s.turns, moment)
	return before%2 == 1
}

func isTests(s step) bool  { return s.Tests }
func isAction(s step) bool { return !s.Tests }

func only(steps []step, keep func(step) bool) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return !keep(s) })
}

// applied gives the steps that have not been taken back.
func (t *Task) applied() []step { return only(t.steps, func(s step) bool { return !s.undone() }) }

// shown gives the steps that an undo would take back, or once there are none, those that the last one did.
func (t *Task) shown() []step {
	if !t.Undone {
		return t.applied()
	}
	return only(t.steps, func(s step) bool { return s.undone() && s.turns[len(s.turns)-1] == t.lastUndo })
}

// changed does not count the caches that running anything leaves behind.
func changed(steps ...step) bool {
	for _, changes := range historyOf(only(steps, isAction)) {
		if slices.ContainsFunc(changes, func(c change) bool { return c.After.Gap != derived }) {
			return true
		}
	}
	return false
}

// matters reports whether the task ever changed something, if only to change it back.
func (t *Task) matters() bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return changed(s) })
}
