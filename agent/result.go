package agent

import (
	"encoding/json"
	"sync"

	"github.com/lode/lode/agent/event"
)

// Result is how a task ended. The "done" [Event] has more.
type Result struct {
	// Status is as in `lode run --json`: "completed", or why not, such as "tests_failed",
	// "refused", "max_turns", "interrupted" or "error". It is empty if the task did not begin.
	Status  string
	Answer  string   // the model's last words
	Changes []Change // by path
	// Tests is "passed", "failed", "timeout" or "not_run". A task may be completed though none ran.
	Tests string
	Usage Usage
}

// Change is a file that a task changed, by an edit or a command, or something else that Category names.
type Change struct {
	Path    string // relative, with slashes
	Kind    string // "created", "modified" or "deleted"
	Added   int    // lines
	Removed int
	// Category is "" for a file of the project, "ignored" for an ignored one, "folder", or "git" for a ref or the index.
	Category string
}

// Usage is what a task cost.
type Usage struct {
	InputTokens  int // cached or not
	OutputTokens int
	CachedTokens int
	Cost         float64 // an estimate, in US dollars
	Unpriced     bool    // Cost leaves out a model whose price is unknown
}

// Undone lists, by path, what [Conversation.Undo] did.
type Undone struct {
	Restored []string // as they were before the task, which may be absent
	Left     []string // changed by the task, and not covered, such as a very large file
}

func resultOf(done event.Done) Result {
	u := done.Usage
	result := Result{
		Status: string(done.Status), Answer: done.Answer, Tests: string(event.TestNotRun),
		Usage: Usage{InputTokens: u.Input, OutputTokens: u.Output, CachedTokens: u.Cached, Cost: u.Cost, Unpriced: u.Unpriced},
	}
	if done.Test != nil {
		result.Tests = string(done.Test.Status)
	}
	for _, c := range done.Changes {
		result.Changes = append(result.Changes, Change{Path: c.Path, Kind: c.Kind, Added: c.Added, Removed: c.Removed, Category: c.Category})
	}
	return result
}

// Event is something that happened. Later releases may add types and fields.
type Event struct {
	Type string          // such as "text", "tool_call", "notice" or "done"
	JSON json.RawMessage // the object that `lode run --json` prints for it, with its "type"
}

// emitter hands over one event at a time, though notices come from any goroutine.
func emitter(onEvent func(Event)) func(event.Event) {
	if onEvent == nil {
		return func(event.Event) {}
	}
	var mu sync.Mutex
	return func(ev event.Event) {
		mu.Lock()
		defer mu.Unlock()
		onEvent(Event{Type: ev.Type(), JSON: event.JSON(ev)})
	}
}
