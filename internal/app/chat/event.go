package chat

import (
	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/tools/jobs"
)

// State is what a client shows beside the conversation. It is an event whenever it changes.
type State struct {
	Dir      string       `json:"dir"`
	Session  string       `json:"session,omitempty"`
	Model    string       `json:"model,omitempty"` // empty until one is open
	Thinking string       `json:"thinking,omitempty"`
	Mode     approve.Mode `json:"mode"`
	Sandbox  string       `json:"sandbox,omitempty"` // what confines commands in fact
	Window   int          `json:"window"`
	Used     int          `json:"used"`  // tokens of the window
	Usage    llm.Usage    `json:"usage"` // of the whole session

	Busy     bool     `json:"busy"`               // there is work that Stop would end
	Stepping bool     `json:"stepping,omitempty"` // the task will hold before its next request
	Held     bool     `json:"held,omitempty"`     // it does so now
	Waiting  []string `json:"waiting,omitempty"`  // messages whose turn has not come
	Indexing string   `json:"indexing,omitempty"` // progress in words, while there is any
	Plan     string   `json:"plan,omitempty"`     // the id of the open plan

	Jobs []jobs.Info `json:"jobs,omitempty"` // those that are running in the background
}

// Began says that the chat has moved to another session or branch. Its past follows, as events.
type Began struct {
	Session  string `json:"session"`
	Messages int    `json:"messages"` // the [event.Said] events of that past
	Events   int    `json:"events"`   // all the events of that past
}

// Settled closes a [command.Question], which was answered or no longer stands.
type Settled struct {
	ID int `json:"id"`
}

// Entered is a /command that the user gave.
type Entered struct {
	Text string `json:"text"`
}

// Shell is a step of a !command: the first has Command, the last Ending, and those between Output.
type Shell struct {
	Command string `json:"command,omitempty"`
	Output  string `json:"output,omitempty"`
	Ending  string `json:"ending,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

//revive:disable:exported // each implements [event.Event]

func (State) Type() string   { return "state" }
func (Began) Type() string   { return "began" }
func (Settled) Type() string { return "settled" }
func (Entered) Type() string { return "entered" }
func (Shell) Type() string   { return "shell" }
