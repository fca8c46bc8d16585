package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/tools"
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

// NotAdmitted is the Status of a Withdrawn entry for a message that could not be given to the model.
const NotAdmitted = "refused"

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

// Answered reports whether the model has had the last word: in a reply without
// calls, or in one whose calls it marked as its last and which all went well.
func (h History) Answered() bool {
	results, concludes := 0, false
	for _, e := range slices.Backward(h) {
		switch {
		case e.Kind == Reply:
			whole := e.Answers() && !e.Reply.CutOff && strings.TrimSpace(e.Reply.Text) != ""
			return whole && len(e.Reply.Calls) == results && (results == 0 || concludes)
		case e.Kind == Result && e.Status == string(tools.OK) && !e.Warning:
			results, concludes = results+1, concludes || e.Concludes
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
	// Whole means that the model made this version, and knows all of it.
	Whole bool `json:"whole,omitempty"`
	// Drifted is no longer set. It lets an older journal be exported as it was stored.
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

// Completed is the Status of the Done entry of a task that needs no more work.
const Completed = "completed"

// Completes reports whether e ends a task that needs no more work.
func (e Entry) Completes() bool { return e.Kind == Done && e.Status == Completed }

// Unfinished reports whether the last task stopped short of being completed.
func (h History) Unfinished() bool {
	task := h.From(Task)
	return task != nil && !task.Last(Done).Completes()
}

// TaskEdited reports whether the user has edited a request of the last task.
// Facts and code that they left out are then not brought back.
func (h History) TaskEdited() bool { return h.From(Task).SinceEdit() != nil }

// TaskTerms are the Terms of a Task entry, which may have none.
func (e Entry) TaskTerms() Terms { return *cmp.Or(e.Terms, &Terms{}) }

// Asks is what a Task entry asks for: the user's words, or without any, what code is retrieved for.
func (e Entry) Asks() string { return cmp.Or(WithFiles(e.Text, e.Files), e.TaskTerms().Query) }

// Scope is what a tool is told of the conversation.
func (h History) Scope(tokens int, vision bool) tools.Scope {
	sighted := func(path string) tools.Sighting {
		s := h.Sighting(path)
		return tools.Sighting{Path: s.Path, Sum: s.Sum, Whole: s.Whole}
	}
	task := h.Last(Task)
	return tools.Scope{Task: cmp.Or(task.TaskTerms().Query, task.Text), KeepsCuts: true, Tokens: tokens, Seen: h.Seen(), Sighted: sighted, Vision: vision}
}

// Showing adds to e what output shows of files. In the journal that outlasts the process, and follows a rewind.
func (e Entry) Showing(output tools.Output) Entry {
	e.Question = output.Question
	for _, span := range output.Shown {
		lines := NewLines(span.Path, span.StartLine, span.Text)
		lines.Symbol = span.Symbol
		e.Shown = append(e.Shown, lines)
	}
	for _, s := range output.Sighted {
		e.Sighted = append(e.Sighted, Sighting{Path: s.Path, Sum: s.Sum, Whole: s.Whole})
	}
	for _, image := range output.Images {
		e.Images = append(e.Images, llm.Image(image))
	}
	return e
}

// Step says what a request is for.
type Step string

// The steps.
const (
	Plan    Step = "plan"    // the first request of a task
	Reflect Step = "reflect" // the first after a failed test run
	Act     Step = "act"     // any other of the conversation

	Summarise Step = "summarise" // one for a summary, aside from it
	Delegate  Step = "subagent"  // a subagent's, of which its parent keeps the cost
	Remember  Step = "remember"  // one in which facts for the memory are picked out
)

// Step is that of the next request. A request that failed leaves it as it was.
func (h History) Step() Step {
	for _, e := range slices.Backward(h) {
		switch {
		case e.Answers():
			return Act
		case e.Kind == Test && e.Text != "":
			return Reflect
		case e.Kind == Task:
			return Plan
		}
	}
	return Plan
}

// RequestFailed is the Status of a Reply whose request ended in an error.
const RequestFailed = "failed"

// Answers reports whether e is a reply that came whole.
func (e Entry) Answers() bool { return e.Kind == Reply && e.Status != RequestFailed }
