// Package event says what happens in a conversation. A [Recorder] writes an entry to the journal and publishes the
// event that reports it, and [Replay] gives the same events again from a stored journal.
//
// The JSON of the events is documented, and stays. Its names may change in any release.
package event

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// Event is something that happened. Its text comes from models, files and commands, so a front end must escape it.
type Event interface {
	// Type names the event in JSON.
	Type() string
}

// JSON is an event as programs get it: one object on one line, its type first.
func JSON(event Event) json.RawMessage {
	var fields bytes.Buffer
	encoder := json.NewEncoder(&fields)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(event); err != nil {
		panic(err) // events are plain structs
	}
	return fmt.Appendf(nil, `{"type":%q,%s`, event.Type(), bytes.TrimSpace(fields.Bytes()[1:]))
}

// Said is the user's message that began a task. A client knows what it has sent, so the loop does not publish it.
type Said struct {
	Text   string         `json:"text"`
	Images []llm.Image    `json:"images,omitempty"`
	Files  []session.File `json:"files,omitempty"`
}

// Started opens a turn: a task, or all the tasks of one piece of work on a plan. One Done closes it.
type Started struct {
	Session string `json:"session"`
	Journal string `json:"journal,omitempty"`
	Model   string `json:"model"`
	Window  int    `json:"window"`
}

// Done closes a turn.
type Done struct {
	Status    Status           `json:"status"`
	Reason    string           `json:"reason,omitempty"` // for any status but Completed
	Session   string           `json:"session"`
	Answer    string           `json:"answer"`
	Changes   []undo.Change    `json:"changes"`
	Test      *TestResult      `json:"test,omitempty"`   // nil if the conversation is read-only
	Awaits    *approve.Request `json:"awaits,omitempty"` // for AwaitingApproval
	Turns     int              `json:"turns"`
	Usage     llm.Usage        `json:"usage"`
	Retries   int              `json:"retries"`
	Fallbacks int              `json:"fallbacks"`

	KeyRefused bool `json:"-"` // it failed because the provider refused the key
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

// Requesting opens one request to the model. Exactly one Replied follows.
type Requesting struct {
	Turn    int          `json:"turn"`
	Step    session.Step `json:"step"`
	Request llm.Request  `json:"-"`
}

// Text is a piece of the model's reply.
type Text struct {
	Text string `json:"text"`
}

// Reasoning is a piece of the model's reasoning.
type Reasoning struct {
	Text string `json:"text"`
}

// Discarded says that the Text and Reasoning since the request opened are no part of its reply:
// their stream broke off, and the reply begins again. It is not journalled, as they are not.
type Discarded struct {
	Turn int `json:"turn"`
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

// Exchange is any request to a model that has ended, whether of the conversation or beside it. One may end at any
// time, even between turns, so it goes to the audit log and to no client.
type Exchange struct {
	Step  session.Step
	Model string
	Reply llm.Reply
	Took  time.Duration
	Err   error
}

// ToolCall is a call, before any approval. Subject and Effect are empty if it is not valid.
// Exactly one ToolResult follows, unless its approval is deferred.
type ToolCall struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	Arguments string       `json:"arguments"`
	Subject   string       `json:"subject,omitempty"`
	Effect    tools.Effect `json:"effect,omitempty"`
	Diff      string       `json:"diff,omitempty"`
	Old, New  string       `json:"-"` // the whole file that Diff is of; [Replay] leaves both empty
}

// Decided says what became of an action that needed approval.
type Decided struct {
	ID          string          `json:"id,omitempty"` // of the call; empty for a test run
	Effect      tools.Effect    `json:"effect"`
	Subject     string          `json:"subject"`
	Unsandboxed bool            `json:"unsandboxed,omitempty"`
	Allowed     bool            `json:"allowed"`
	Always      bool            `json:"always,omitempty"`
	By          approve.Decider `json:"by"`
	Mode        approve.Mode    `json:"mode"`
	Reason      string          `json:"reason,omitempty"`
	Rule        string          `json:"rule,omitempty"` // the rules that decided, made it ask, or were kept
	Kept        approve.Span    `json:"kept,omitempty"` // for how long the user accepted Rule
}

// ToolResult is what the model is told of a call.
type ToolResult struct {
	ID      string        `json:"id"`
	Name    string        `json:"name"`
	Status  tools.Status  `json:"status"`
	Text    string        `json:"text"`
	Answer  bool          `json:"answer,omitempty"` // Text is the user's answer to the model's question
	Refusal tools.Refusal `json:"-"`                // for the status Denied
}

// Outcome is the text without the notes that lode adds for the model.
func (e ToolResult) Outcome() string { return defuse.BeforeNotes(e.Text) }

// Testing announces a test run, before any approval. A TestResult follows.
type Testing struct {
	Command   string `json:"command"`
	Iteration int    `json:"iteration"`
	Check     bool   `json:"check,omitempty"` // the task's own, not the project's tests
}

// TestProgress names the command that a test run has come to, if it has several. It is not journalled.
type TestProgress struct {
	Command string `json:"command"`
	Closest bool   `json:"closest,omitempty"` // it has only the tests closest to the change, and not a whole suite
}

// TestResult is how a test run ended, or why there was none.
type TestResult struct {
	Status   TestStatus `json:"status"`
	Command  string     `json:"command,omitempty"`
	ExitCode int        `json:"exit_code,omitempty"`
	Failures string     `json:"failures,omitempty"` // the output, trimmed to what failed
	Reason   string     `json:"reason,omitempty"`   // for TestNotRun, or a failure with exit 0
	Check    bool       `json:"check,omitempty"`    // the task's own, not the project's tests
	// Failed names the tests that the task answers for, and AlreadyFailing those
	// that failed in the same way before it, as far as the output gives names.
	Failed         []string `json:"failed,omitempty"`
	AlreadyFailing []string `json:"already_failing,omitempty"`
	// AsBefore says that nothing failed but what did before the task.
	AsBefore bool `json:"as_before,omitempty"`
	// Blocked says of TestNotRun that there are tests, and that they could not run.
	Blocked bool `json:"blocked,omitempty"`
	// Untested names the changed code that no suite covers.
	Untested []string `json:"untested,omitempty"`
}

// TestStatus is how a test run ended.
type TestStatus string

// The test statuses.
const (
	TestPassed   TestStatus = "passed"
	TestFailed   TestStatus = "failed"
	TestTimedOut TestStatus = "timeout"
	TestNotRun   TestStatus = "not_run"
)

// Failing reports whether the tests ran, and did not pass.
func (t TestResult) Failing() bool { return t.Status == TestFailed || t.Status == TestTimedOut }

// NotRun is the result of tests that did not run.
func NotRun(reason string) TestResult { return TestResult{Status: TestNotRun, Reason: reason} }

// Blocked is the result of tests that could not run.
func Blocked(reason string) TestResult {
	return TestResult{Status: TestNotRun, Reason: reason, Blocked: true}
}

// Snipped says that old entries have given way to previews and references.
type Snipped struct {
	Entries []int `json:"entries"`
	session.Room
}

// Summary is a step in the life of a summary. One that is taken in the
// background is in the journal at once, and is published before the next request.
type Summary struct {
	Stage   string       `json:"stage"` // such as [session.SummaryActive]
	Form    session.Form `json:"form"`
	From    int          `json:"from"` // the entries that are new in it
	Through int          `json:"through"`
	Text    string       `json:"text,omitempty"`   // from the candidate on
	Reason  string       `json:"reason,omitempty"` // for a rejection
	Usage   llm.Usage    `json:"usage,omitzero"`   // with the candidate or the rejection

	*session.Room // once it takes effect
}

// Compacted is the outcome of a compaction that the user asked for.
type Compacted struct {
	session.Room
	Summary string    `json:"summary"`
	Usage   llm.Usage `json:"usage"`
}

// Subagent is where a subagent stands. It comes when one is started, when its turn
// comes, after each of its requests and calls, and last when it has ended.
type Subagent struct {
	ID      string `json:"id"`      // unique in the conversation
	CallID  string `json:"call_id"` // the parent's call that started it
	Kind    string `json:"kind"`
	Task    string `json:"task"`
	Journal string `json:"journal,omitempty"`

	State    SubagentState `json:"state"`
	Status   Status        `json:"status,omitempty"`   // how it ended
	Reason   string        `json:"reason,omitempty"`   // for any status but Completed
	Activity string        `json:"activity,omitempty"` // its latest tool call
	Turns    int           `json:"turns"`
	MaxTurns int           `json:"max_turns"`
	Calls    int           `json:"calls"`
	Usage    llm.Usage     `json:"usage"`
}

// SubagentState is how far a subagent has come.
type SubagentState string

// The states.
const (
	SubagentQueued  SubagentState = "queued" // it waits for others to end
	SubagentRunning SubagentState = "running"
	SubagentEnded   SubagentState = "ended"
)

// Nested is one of a subagent's own events, from its Started to its Done. Those of several may be interleaved.
type Nested struct {
	Subagent string
	Event    Event
}

// Unnest is the event inside a [Nested] one, or else the event itself.
func Unnest(event Event) Event {
	if nested, ok := event.(Nested); ok {
		return nested.Event
	}
	return event
}

// MarshalJSON gives the inner event its type.
func (n Nested) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(JSON(n.Event))
	if err != nil {
		return nil, err
	}
	var inner map[string]json.RawMessage
	if err := json.Unmarshal(data, &inner); err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Subagent string                     `json:"subagent"`
		Event    map[string]json.RawMessage `json:"event"`
	}{n.Subagent, inner})
}

// Steered is a message of the user's that joins the running task.
type Steered Said

// Held says that the debugger holds the task before its next request. It comes again, without Held, when that is over.
type Held struct {
	Held bool `json:"held"`
}

// Notice is a remark from lode to the user.
type Notice struct {
	Text string `json:"text"`
}

//revive:disable:exported // each implements [Event]

func (Said) Type() string         { return "user" }
func (Started) Type() string      { return "start" }
func (Done) Type() string         { return "done" }
func (Retrieving) Type() string   { return "retrieval_start" }
func (Retrieved) Type() string    { return "retrieved" }
func (Requesting) Type() string   { return "request_start" }
func (Text) Type() string         { return "text" }
func (Reasoning) Type() string    { return "reasoning" }
func (Discarded) Type() string    { return "discarded" }
func (Replied) Type() string      { return "reply" }
func (Exchange) Type() string     { return "exchange" }
func (ToolCall) Type() string     { return "tool_call" }
func (Decided) Type() string      { return "approval" }
func (ToolResult) Type() string   { return "tool_result" }
func (Testing) Type() string      { return "test_start" }
func (TestProgress) Type() string { return "test_progress" }
func (TestResult) Type() string   { return "test_result" }
func (Snipped) Type() string      { return "snipped" }
func (Summary) Type() string      { return "summary" }
func (Compacted) Type() string    { return "compacted" }
func (Subagent) Type() string     { return "subagent" }
func (Nested) Type() string       { return "nested" }
func (Steered) Type() string      { return "steered" }
func (Held) Type() string         { return "held" }
func (Notice) Type() string       { return "notice" }
