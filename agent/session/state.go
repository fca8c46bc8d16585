package session

import (
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
)

// Header is the first entry's, with every later change.
func (h History) Header() Header {
	var header Header
	for _, e := range h {
		switch e.Kind {
		case Start:
			header = *e.Header
		case Switch:
			header.Choice = e.Header.Choice
		case Setup:
			header.System, header.Tools = e.Header.System, e.Header.Tools
		}
	}
	return header
}

// From is h from its last entry of one of the kinds on, or nil if it has none.
func (h History) From(kinds ...Kind) History {
	for i, e := range slices.Backward(h) {
		if slices.Contains(kinds, e.Kind) {
			return h[i:]
		}
	}
	return nil
}

// Last is the last entry of one of the kinds, or the zero Entry.
func (h History) Last(kinds ...Kind) Entry {
	if rest := h.From(kinds...); rest != nil {
		return rest[0]
	}
	return Entry{}
}

// OpenCalls lists the calls of the last reply that have no result yet.
func (h History) OpenCalls() []llm.Call {
	rest := h.From(Reply)
	if rest == nil {
		return nil
	}
	answered := 0
	for _, e := range rest {
		if e.Kind == Result {
			answered++
		}
	}
	return rest[0].Reply.Calls[min(answered, len(rest[0].Reply.Calls)):]
}

// Awaited is the Deferred entry of an approval that has yet to be given or refused.
func (h History) Awaited() (Entry, bool) {
	e := h.Last(Deferred, Action, Result, Test, Reply, Task, Removed)
	return e, e.Kind == Deferred
}

// The Turn of a Queued entry says when that comes.
const (
	Steering = "steer"     // before the next request
	FollowUp = "follow_up" // after the task
)

// Waiting lists the Queued entries whose turn has not come. Going back in the
// conversation leaves them behind.
func (h History) Waiting() []Entry {
	var waiting []Entry
	for _, e := range h.From(Start, Branch) {
		if e.Kind == Queued {
			waiting = append(waiting, e)
		} else if e.Ref != 0 {
			waiting = slices.DeleteFunc(waiting, func(queued Entry) bool { return queued.ID == e.Ref })
		}
	}
	return waiting
}

// Answered reports whether the model has had the last word, and meant it as its last.
func (h History) Answered() bool {
	for _, e := range slices.Backward(h) {
		switch {
		case e.Kind == Reply:
			return e.Answers() && len(e.Reply.Calls) == 0 && !e.Reply.CutOff && strings.TrimSpace(e.Reply.Text) != ""
		case e.Kind == Result || e.UserText() != "":
			return false
		}
	}
	return false
}

// Sighting is the version of a file that the model saw some of.
type Sighting struct {
	Path string `json:"path"`
	Sum  string `json:"sum"`
	// Drifted means that it may have changed, unseen, since the model first saw it.
	Drifted bool `json:"drifted,omitempty"`
}

// Sighting is the latest of a path, in the model's context or not, or else the zero Sighting.
func (h History) Sighting(path string) Sighting {
	for _, e := range slices.Backward(h) {
		if at := slices.IndexFunc(e.Sighted, func(s Sighting) bool { return s.Path == path }); at >= 0 {
			return e.Sighted[at]
		}
	}
	return Sighting{}
}
