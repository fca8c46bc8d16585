// Package tools is what a model may do in a project: search, read, grep, find,
// edit, write, bash and job.
//
// A call has two steps. [Tool.Prepare] checks it and works out what it would
// do, with no effect. The caller can then show the [Action], ask for approval
// and record it before running it. Errors are written for the model: each says
// what to try next.
//
// Its names may change in any release.
package tools

import (
	"context"
	"encoding/json"

	"github.com/lode/lode/internal/picture"
	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/retrieve"
)

// Tool is one function that a model may call.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage // a flat JSON Schema
	ReadOnly    bool
	Family      string // the name by which users choose it, if it is one of several
	Prepare     func(scope Scope, arguments string) (Action, error)

	// Concurrent says that to prepare a call, and to run it if it only Looks, needs
	// neither the runner nor another program, and so waits for no other call.
	Concurrent bool
	// Starts, if not nil, reports whether a call only starts work that goes on by
	// itself. Such calls of one reply are all made before any is awaited.
	Starts func(arguments string) bool

	// A tool that leads to others has them Behind it. Narrow makes it anew for those that keep accepts.
	Behind []Tool
	Narrow func(keep func(Tool) bool) Tool
}

// Scope is what a call knows of the conversation.
type Scope struct {
	// CallID is the model's id for the call, if a model made it.
	CallID string
	// Task is what the model is working on, if that is known.
	Task string
	// KeepsCuts says that the read tool can give the model what a result has left out.
	KeepsCuts bool
	// Tokens is roughly how long the result may be.
	Tokens int
	// MostTokens, if it is more, is how long it may be for a call that stands for several.
	MostTokens int
	// Seen reports whether the model already has this line, with this text.
	Seen func(path string, line int, text string) bool
	// Sighted gives the latest of the earlier outputs' sightings of a path, or the zero one. It may be nil.
	Sighted func(path string) Sighting
	// EditsFollow reports that the reply has an edit or a write after this call.
	EditsFollow bool
	// Vision reports that the model can see images.
	Vision bool
	// Secrets is what masks the results, and can take its masks back. It may be nil.
	Secrets *secret.Masker
}

// Effect is what an action does beyond looking at the project's code.
type Effect string

// The effects.
const (
	Looks    Effect = "look"
	Reveals  Effect = "secret" // it shows a file that may hold credentials
	Changes  Effect = "change"
	Executes Effect = "command"
	Reaches  Effect = "reach"    // it sends its arguments elsewhere, and changes nothing here
	Invokes  Effect = "external" // it calls another program, which may do anything
)

// Alters reports whether the project's files may be different afterwards.
func (e Effect) Alters() bool { return e == Changes || e == Executes || e == Invokes }

// Action is a call that is ready to run.
type Action struct {
	Effect  Effect
	Subject string // the path, query or command, whole
	Diff    string // of a change, in unified form
	Run     func(ctx context.Context) (Output, error)

	Old, New    string // the whole file, before and after a change
	Content     []byte // New, as Run stores it
	EditsFollow bool   // that of a change's [Scope]

	Grant       string // what "always" would allow, such as a host, if the effect is Reaches or Invokes
	Command     bool   // Subject is a command line, even if it only looks
	Background  bool   // the command is to keep running, as a job
	Unsandboxed bool   // the command is to run outside the sandbox
	Forbidden   string // why no approval can let it run
}

// Status is how a call ended.
type Status string

// The statuses. A tool gives one of the first three; the rest are its caller's.
const (
	OK          Status = "ok"
	Failed      Status = "failed"
	TimedOut    Status = "timeout"
	Denied      Status = "denied"
	Interrupted Status = "interrupted"
)

// Output is a call's result.
type Output struct {
	Status  Status
	Text    string
	Shown   []retrieve.Span // the lines of files that Text gives in full
	Sighted []Sighting      // for the scopes of later calls
	Images  []picture.Image
	Refusal Refusal // for the status Denied
	Final   bool    // the task is over once this reply's calls have their results
	// Concludes says that the reply's text is the answer, unless one of its results is no success or has a Warning.
	Concludes, Warning bool
	// Cut is what Text leaves out, under the name by which Text refers to it.
	Cut Cut
	// Question, if not empty, says that Text is the user's own words, in answer to it.
	Question string

	// Await, if not nil, blocks for the real result of work that has only been started.
	Await func() Output
	// Progress says that the call is no repeat, whatever its arguments.
	Progress bool
}

// Cut is the part of a long output for which there was no room.
type Cut struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Refusal says why a call was denied.
type Refusal struct {
	ByUser bool   `json:"by_user,omitempty"` // a person declined it
	Reason string `json:"reason,omitempty"`  // the rule, or the person's words if they gave any
}

// ByRule reports whether the call was denied, and by no person.
func (r Refusal) ByRule() bool { return !r.ByUser && r.Reason != "" }

func success(text string) Output { return Output{Status: OK, Text: text} }
