package plan

import (
	"errors"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/session"
)

// MilestoneOf gives the plan and the number of the milestone that a task worked on, or 0 if it was none.
func MilestoneOf(task session.Entry) (id string, number int) {
	if parts := strings.Split(partOf(task), "/"); len(parts) == 4 && parts[1] == "run" {
		number, _ = strconv.Atoi(parts[3]) // or else 0
		return parts[0], number
	}
	return "", 0
}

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
	if h.Run.Milestones[number-1].Reason = "its changes were undone"; h.State.finished() {
		h.State = Stopped
	}
	return h.save()
}
