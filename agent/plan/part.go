package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
)

func (p Plan) draftPart() string { return fmt.Sprintf("%s/draft/%d", p.ID, len(p.Revisions)+1) }

func (p Plan) runPart() string {
	return fmt.Sprintf("%s/run/%d/%d", p.ID, p.Run.Revision, p.Current().Number)
}

// partOf is the step of a plan that a task was: the plan's id, a slash, and what follows it.
func partOf(task session.Entry) string { return cmp.Or(task.Terms, &session.Terms{}).Part }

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
	return partOf(h.Last(session.Task)) == part && loop.Unfinished(h)
}

// MilestoneOf gives the plan and the number of the milestone that a task worked on, or 0 if it was none.
func MilestoneOf(task session.Entry) (id string, number int) {
	if parts := strings.Split(partOf(task), "/"); len(parts) == 4 && parts[1] == "run" {
		number, _ = strconv.Atoi(parts[3]) // or else 0
		return parts[0], number
	}
	return "", 0
}
