package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
)

func (p Plan) draftPart() string { return fmt.Sprintf("%s/draft/%d", p.ID, len(p.Revisions)+1) }

func (p Plan) runPart() string {
	return fmt.Sprintf("%s/run/%d/%d", p.ID, p.Run.Revision, p.Current().Number)
}

// partOf is the step of a plan that a task was: the plan's id, a slash, and what follows it.
func partOf(task session.Entry) string { return task.TaskTerms().Part }

// IsPart reports whether a task was a step of a plan.
func IsPart(task session.Entry) bool { return partOf(task) != "" }

// Of is the id of the plan that h last worked on, or "".
func Of(h session.History) string {
	for _, e := range slices.Backward(h) {
		if id, _, ok := strings.Cut(partOf(e), "/"); ok {
			return id
		}
	}
	return ""
}

// left reports whether the conversation's last task is the given part, and unfinished.
func left(h session.History, part string) bool {
	return partOf(h.Last(session.Task)) == part && h.Unfinished()
}

// MilestoneOf gives the plan and the number of the milestone that a task worked on, or 0 if it was none.
func MilestoneOf(task session.Entry) (id string, number int) {
	if parts := strings.Split(partOf(task), "/"); len(parts) == 4 && parts[1] == "run" {
		number, _ = strconv.Atoi(parts[3]) // or else 0
		return parts[0], number
	}
	return "", 0
}

// attempt is what the entry of a milestone's task keeps for [Replay].
type attempt struct {
	Progress
	Begun bool `json:"begun,omitempty"` // an earlier run stopped at it
}

// Replay is [event.Replay], with a [Progress] where each milestone started and ended.
func Replay(h session.History) (past []event.Past) {
	var milestone attempt // of the task; the zero value if it is none
	declared := false     // that it needs no change
	for _, p := range event.Replay(h) {
		if _, starts := p.Event.(event.Started); starts {
			milestone, declared = attempt{}, false
			if json.Unmarshal(h.Entry(p.Entry).Detail, &milestone) == nil {
				past = append(past, event.Past{Entry: p.Entry, Time: p.Time, Event: milestone.Progress})
			}
		}
		past = append(past, p)
		if result, ok := p.Event.(event.ToolResult); ok && result.Name == noChange {
			declared = true
		}
		if done, ends := p.Event.(event.Done); ends && milestone.Number > 0 {
			ended := milestone.Progress
			ended.end(done)
			if ended.State == Unverified && len(done.Changes) == 0 && !milestone.Begun && !declared {
				ended.State = Stopped // older lines call such a task completed
			}
			milestone.Begun = true
			past = append(past, event.Past{Entry: p.Entry, Time: p.Time, Event: ended})
		}
	}
	return past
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
		h.Run.Milestones[i].Reason, h.Run.Milestones[i].Changed = "", false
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
