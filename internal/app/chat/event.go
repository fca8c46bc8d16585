package chat

import (
	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/retrieve"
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
}

// Began says that the chat has moved to another session or branch. Its past follows, as events.
type Began struct {
	Session  string `json:"session"`
	Messages int    `json:"messages"` // the [event.Said] events of that past
	Events   int    `json:"events"`   // all the events of that past
}

// Question waits for [Chat.Answer]. There is one at a time, and a Settled follows it.
type Question struct {
	ID       int              `json:"id"`
	Form     Form             `json:"form"`
	Title    string           `json:"title"`
	Approval *approve.Request `json:"approval,omitempty"` // what to show, for Approve
	Choices  []Choice         `json:"choices,omitempty"`
	// Other, unless empty, says what words of the user's own would mean in place of a choice.
	Other string `json:"other,omitempty"`
	Text  string `json:"text,omitempty"` // to start from
	// Numbered says that the Choices' values are 1, 2 and so on, by which the user may name them.
	Numbered bool `json:"numbered,omitempty"`
}

// Form is how a question is answered.
type Form string

// The forms.
const (
	Approve Form = "approve" // with one of Choices, or a reason for refusing
	Choose  Form = "choose"  // with one of Choices, which may be hundreds
	Line    Form = "line"
	Secret  Form = "secret" // a line that is never shown or kept
	Edit    Form = "edit"   // with Text, changed
)

// Choice is one answer to a Question.
type Choice struct {
	Value   string `json:"value"`
	Label   string `json:"label"`
	Detail  string `json:"detail,omitempty"`
	Current bool   `json:"current,omitempty"`
}

// Answer is a Choice's Value, or else Text, or else a dismissal.
type Answer struct {
	Value     string `json:"value,omitempty"`
	Text      string `json:"text,omitempty"`
	Dismissed bool   `json:"dismissed,omitempty"`
}

// Settled closes a Question, which was answered or no longer stands.
type Settled struct {
	ID int `json:"id"`
}

// Entered is a /command that the user gave.
type Entered struct {
	Text string `json:"text"`
}

// Output is what a command has to show, in the order of its fields.
type Output struct {
	Title    string            `json:"title,omitempty"`
	Text     string            `json:"text,omitempty"` // plain
	Markdown string            `json:"markdown,omitempty"`
	Columns  []string          `json:"columns,omitempty"` // of Rows, if they have headings
	Rows     [][]string        `json:"rows,omitempty"`
	Graded   bool              `json:"graded,omitempty"` // each row begins with ok, skipped, warning or failure, or is more of the last
	Diff     string            `json:"diff,omitempty"`   // unified, of any number of files
	Query    string            `json:"query,omitempty"`
	Results  []retrieve.Result `json:"results,omitempty"`
	Failed   bool              `json:"failed,omitempty"`
}

// Shell is a step of a !command: the first has Command, the last Ending, and those between Output.
type Shell struct {
	Command string `json:"command,omitempty"`
	Output  string `json:"output,omitempty"`
	Ending  string `json:"ending,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

// Request asks the client for what only it can do.
type Request struct {
	Action Action `json:"action"`
	Text   string `json:"text,omitempty"`
	// Images are those that were pasted into a Draft.
	Images []llm.Image `json:"images,omitempty"`
}

// Action is what a Request asks for.
type Action string

// The actions.
const (
	Copy    Action = "copy"    // put Text on the clipboard
	Draft   Action = "draft"   // put Text in the editor, as with a message that was taken back
	Hotkeys Action = "hotkeys" // show the client's keys
	Quit    Action = "quit"
)

// Type implements [event.Event].
func (State) Type() string { return "state" }

// Type implements [event.Event].
func (Began) Type() string { return "began" }

// Type implements [event.Event].
func (Question) Type() string { return "question" }

// Type implements [event.Event].
func (Settled) Type() string { return "settled" }

// Type implements [event.Event].
func (Entered) Type() string { return "entered" }

// Type implements [event.Event].
func (Output) Type() string { return "output" }

// Type implements [event.Event].
func (Shell) Type() string { return "shell" }

// Type implements [event.Event].
func (Request) Type() string { return "client_request" }
