package session

import "slices"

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
