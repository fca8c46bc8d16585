package plan

import (
	"errors"
	"slices"

	"github.com/lode/lode/agent/session"
)

// Undone notes that a task's changes were taken back. If it was a milestone, that
// and those after it are to do again, and a plan that was finished is stopped.
func (s Store) Undone(task session.Entry) error {
	id, number := MilestoneOf(task)
	if number < 1 {
		return nil
	}
	h, err := s.holdAny(id)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	defer h.release()
	if h.Run == nil || number > len(h.Run.Milestones) {
		return nil
	}
	for i := number - 1; i < len(h.Run.Milestones); i++ {
		h.Run.Milestones[i].State = Pending
		h.Run.Milestones[i].Reason = ""
	}
	h.Run.Milestones[number-1].Reason = "its changes were undone"
	if h.State.finished() {
		h.State = Stopped
	}
	return h.save()
}

// SetAside lists the tasks of milestones that ended on another branch of tree than
// its latest, and have not been worked on again there.
func SetAside(tree session.Tree) (tasks []session.Entry) {
	present := map[int]bool{}
	for _, e := range tree.Latest() {
		present[e.ID] = true
	}
	for _, e := range tree {
		if e.Kind != session.Done {
			continue
		}
		task := tree.At(e.ID).Last(session.Task)
		tasks = slices.DeleteFunc(tasks, func(earlier session.Entry) bool { return partOf(earlier) == partOf(task) })
		if _, number := MilestoneOf(task); number > 0 && !present[e.ID] {
			tasks = append(tasks, task)
		}
	}
	return tasks
}
