// Package plan drafts plans with an agent that can only read, keeps their
// revisions, and carries one out a milestone at a time.
//
//	drafting <-> waiting                stopped
//	    ^v                                ^v
//	  ready  -------- an explicit run -> running -> done or unverified
//
// A [Store] holds a project's plans, and a [Planner] does what needs a model.
//
// Its names may change in any release.
package plan

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/text/textfile"
)

// State is where a plan stands, or one of its milestones.
type State string

// The states. A milestone is Pending, Running, Stopped, Done or Unverified.
const (
	Drafting   State = "drafting"
	Waiting    State = "waiting" // for answers
	Ready      State = "ready"
	Pending    State = "pending"
	Running    State = "running"
	Stopped    State = "stopped"
	Done       State = "done"       // every check has passed
	Unverified State = "unverified" // the work is finished, and some of it has no check
	Cancelled  State = "cancelled"
)

func (s State) finished() bool { return s == Done || s == Unverified }

// Closed reports whether nothing more can be done with a plan in this state.
func (s State) Closed() bool { return s.finished() || s == Cancelled }

// Plan is all that is known of a plan, but for the text of its revisions.
type Plan struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Root    string    `json:"root"`
	Task    string    `json:"task"`
	State   State     `json:"state"`
	Updated time.Time `json:"updated"`
	Session string    `json:"session,omitempty"` // the last to work on it

	// Requests and Questions are those that no revision has taken in yet.
	Requests  []string   `json:"requests,omitempty"`
	Questions []Question `json:"questions,omitempty"`
	Revisions []Revision `json:"revisions"` // numbered from 1
	Run       *Run       `json:"run,omitempty"`
	// Series outlasts each run and revision.
	Series verify.Series `json:"series,omitzero"`
}

// Revision records one text of a plan.
type Revision struct {
	Title  string    `json:"title"`
	Author string    `json:"author"` // model or user
	Time   time.Time `json:"time"`
	SHA256 string    `json:"sha256"`
}

// Run is how far the work on a revision has come.
type Run struct {
	Revision   int        `json:"revision"`
	Milestones []Progress `json:"milestones"`
}

// Progress is where one milestone stands. It is also the event for a change in that.
type Progress struct {
	Plan   string `json:"plan"`
	Number int    `json:"number"`
	Of     int    `json:"of"`
	Title  string `json:"title"`
	Check  string `json:"check,omitempty"`
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"` // for Stopped and Unverified
	// Changed says that a run which stopped at it has changed files.
	Changed bool `json:"changed,omitempty"`
}

// Type implements [event.Event].
func (Progress) Type() string { return "milestone" }

// Report is a plan with one of its revisions, if it has any. It is also the
// event that says where drafting or a run has left the plan.
type Report struct {
	Plan
	Revision int       `json:"revision,omitempty"`
	Document *Document `json:"document,omitempty"`
}

// Type implements [event.Event].
func (Report) Type() string { return "plan" }

// Title is that of the latest revision, or else the task's first line.
func (p Plan) Title() string {
	if n := len(p.Revisions); n > 0 {
		return p.Revisions[n-1].Title
	}
	return textfile.FirstLine(p.Task)
}

// Current is the first milestone of the run that is not finished, or nil.
func (p Plan) Current() *Progress {
	if p.Run == nil {
		return nil
	}
	if at := slices.IndexFunc(p.Run.Milestones, func(m Progress) bool { return !m.State.finished() }); at >= 0 {
		return &p.Run.Milestones[at]
	}
	return nil
}

// Advice says where the plan stands, and which commands take it further.
func (p Plan) Advice() string {
	var advice string
	switch p.State {
	case Drafting:
		advice = "is being drafted: `lode plan revise %[1]s` goes on, with more words or without"
	case Waiting:
		advice = "waits for answers: give them with `lode plan answer %[1]s ANSWER...`"
	case Ready:
		advice = "is ready: start it with `lode plan run %[1]s`, or change it with `lode plan revise %[1]s TEXT` or `lode plan edit %[1]s`"
	case Running:
		advice = "is running: wait for it, or stop it where it runs"
	case Stopped:
		advice = fmt.Sprintf("stopped at milestone %d", p.Current().Number) + ": `lode plan run %[1]s` goes on from there, and `lode plan revise %[1]s TEXT` changes it"
	case Unverified:
		advice = "is finished but unverified: start another with `lode plan TASK`"
	default:
		advice = "is " + string(p.State) + ": start another with `lode plan TASK`"
	}
	return fmt.Sprintf("plan %[1]s "+advice, p.ID)
}

// Errors that leave a plan as it was match one of these.
var (
	ErrRefused  = errors.New("refused") // bad input, or a step that the state does not allow
	ErrNotFound = fmt.Errorf("no such plan: %w", ErrRefused)
)

type refusal struct {
	error
	kind error
}

func (r refusal) Unwrap() error { return r.kind }

func refusef(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), ErrRefused}
}
