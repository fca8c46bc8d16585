package loop

import (
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// Event is something that happened. Its text comes from models, files and
// commands, so a front end must escape it.
type Event interface {
	// Type names the event in JSON.
	Type() string
}

// Started opens a task.
type Started struct {
	Session string `json:"session"`
	Journal string `json:"journal,omitempty"`
	Model   string `json:"model"`
	Window  int    `json:"window"`
}

// Retrieving opens a search for code that the model did not ask for.
type Retrieving struct {
	Step  session.Step `json:"step"`
	Query string       `json:"-"`
}

// Retrieved says which code the model is given without asking.
type Retrieved struct {
	Places []Place `json:"places"`
	Tokens int     `json:"tokens"`
	Pack   string  `json:"-"` // the code, as the model gets it
}

// Place is a run of lines, 1-based and inclusive.
type Place struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Symbol    string `json:"symbol,omitempty"`
}

// Text is a piece of the model's reply.
type Text struct {
	Text string `json:"text"`
}

// Reasoning is a piece of the model's reasoning.
type Reasoning struct {
	Text string `json:"text"`
}

// Requesting opens one request to the model. Exactly one Replied follows.
type Requesting struct {
	Turn    int          `json:"turn"`
	Step    session.Step `json:"step"`
	Request llm.Request  `json:"-"`
}

// Replied ends one request to the model, with its retries and fallbacks.
type Replied struct {
	Turn      int         `json:"turn"`
	Usage     llm.Usage   `json:"usage"`
	Model     string      `json:"model,omitempty"` // the one that answered
	Retries   int         `json:"retries,omitempty"`
	Fallbacks int         `json:"fallbacks,omitempty"`
	Failed    bool        `json:"failed,omitempty"`
	Message   llm.Message `json:"-"`
}

// ToolCall is a call, before any approval. Subject and Effect are empty if it
// is not valid. Exactly one ToolResult follows, unless its approval is deferred.
type ToolCall struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	Arguments string       `json:"arguments"`
	Subject   string       `json:"subject,omitempty"`
	Effect    tools.Effect `json:"effect,omitempty"`
	Diff      string       `json:"diff,omitempty"`

	Old, New string `json:"-"` // the whole file that Diff is of; [Replay] leaves both empty
}

// ToolResult is what the model is told of a call.
type ToolResult struct {
	ID     string       `json:"id"`
	Name   string       `json:"name"`
	Status tools.Status `json:"status"`
	Text   string       `json:"text"`
}

// Steered is a message of the user's that joins the running task.
type Steered struct {
	Text string `json:"text"`
}

// Notice is a remark from lode to the user.
type Notice struct {
	Text string `json:"text"`
}

// Done closes a task.
type Done struct {
	Status  Status        `json:"status"`
	Reason  string        `json:"reason,omitempty"` // for any status but Completed
	Session string        `json:"session"`
	Answer  string        `json:"answer"`
	Changes []undo.Change `json:"changes"`
	Test    *TestResult   `json:"test,omitempty"`   // nil if the agent is read-only
	Awaits  *Approval     `json:"awaits,omitempty"` // for AwaitingApproval
	Turns   int           `json:"turns"`
	Usage   llm.Usage     `json:"usage"`

	Retries   int `json:"retries"`
	Fallbacks int `json:"fallbacks"`
}

// Type implements [Event].
func (Started) Type() string { return "start" }

// Type implements [Event].
func (Retrieving) Type() string { return "retrieval_start" }

// Type implements [Event].
func (Requesting) Type() string { return "request_start" }

// Type implements [Event].
func (Retrieved) Type() string { return "retrieved" }

// Type implements [Event].
func (Text) Type() string { return "text" }

// Type implements [Event].
func (Reasoning) Type() string { return "reasoning" }

// Type implements [Event].
func (Replied) Type() string { return "reply" }

// Type implements [Event].
func (ToolCall) Type() string { return "tool_call" }

// Type implements [Event].
func (ToolResult) Type() string { return "tool_result" }

// Type implements [Event].
func (Steered) Type() string { return "steered" }

// Type implements [Event].
func (Notice) Type() string { return "notice" }

// Type implements [Event].
func (Done) Type() string { return "done" }

// Witness is told each event before Emit is, and each [Exchange], with the id of
// the session that it belongs to. It may be called from several goroutines.
type Witness func(session string, event Event)

func (a *Agent) witness(event Event) {
	if a.config.Witness != nil {
		a.config.Witness(a.journal.ID(), event)
	}
}
