package memory

import "github.com/lode/lode/agent/llm"

// Recalled is the event that says which facts the model is given with a task.
type Recalled struct {
	Facts []Fact `json:"facts"`
}

// Type names the event.
func (Recalled) Type() string { return "recalled" }

// Remembered is the event that says what was learned from tasks that went well.
// It follows their Done, and only if the model was asked or something failed.
type Remembered struct {
	Lesson
	Usage llm.Usage `json:"usage"`
	Error string    `json:"error,omitempty"` // why nothing was learned
}

// Type names the event.
func (Remembered) Type() string { return "remembered" }
