// Package session keeps the journal: the append-only record of a conversation,
// from which every request to the model is derived.
//
// Its names may change in any release.
package session

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/tools"
)

// Version is the journal format that this package writes.
const Version = 1

// Kind says what an entry records.
type Kind string

// The kinds of entry that the model sees, with the fields that each fills.
const (
	Task    Kind = "task"    // Text: the user's words; Files, Attached, Images, Shown, Terms; Ref if it was Queued
	Steer   Kind = "steer"   // as Task without Terms: the user's words in the course of one
	Agreed  Kind = "plan"    // Text: a plan that the user approved; the latest one holds
	Context Kind = "context" // Text, Shown: retrieved code
	Note    Kind = "note"    // Text: lode's own words to the model
	Reply   Kind = "reply"   // Reply, Through, Millis, and Status if the request failed
	Result  Kind = "result"  // CallID, Tool, Status, Text, Shown, Images
	Test    Kind = "test"    // Status, and Text if the model is told of a failure
)

// Recalled is shown to the model too: Text has the Facts from long-term memory.
// Any of them may be forgotten later, so nothing else is to repeat them.
const Recalled Kind = "recalled"

// The kinds of entry that the model does not see.
const (
	Start     Kind = "start"     // Header; always the first entry
	Switch    Kind = "model"     // Header: another model, thinking level or settings from here on
	Setup     Kind = "setup"     // Header: another system prompt and other tools from here on
	Queued    Kind = "queued"    // Text, Files, Images, Turn: the user's words, which wait for their turn
	Withdrawn Kind = "withdrawn" // Ref: a Queued entry that the user took back, or with Status that lode refused
	Deferred  Kind = "deferred"  // as Action, but it awaits approval
	Action    Kind = "action"    // CallID, Tool, Text: a diff or command about to take effect
	Aside     Kind = "aside"     // Step, Reply, Millis: a request outside the conversation
	Snip      Kind = "snip"      // Snipped: entries that later requests shorten; Room
	Summary   Kind = "summary"   // Status, Digest: a step in the life of a summary; Room once it takes effect
	Branch    Kind = "branch"    // the conversation goes on from Parent, with any Edit
	Undone    Kind = "undone"    // Text: the title of a task that the user took back; Changed
	Delegated Kind = "subagent"  // Subagent, CallID, Role: its start, with its task as Text, or its end, with Status and the reason
	Done      Kind = "done"      // Status, Changed, and Text for the reason
)

// Entry is one line of a journal. Entries form a tree through Parent, and a
// conversation is the path from the root to one of them.
type Entry struct {
	ID     int       `json:"id"`
	Parent int       `json:"parent,omitempty"`
	Time   time.Time `json:"time"`
	Kind   Kind      `json:"kind"`
	// Reopened marks the first entry after the journal was taken up again.
	Reopened bool `json:"reopened,omitempty"`

	Header   *Header       `json:"header,omitempty"`
	Terms    *Terms        `json:"terms,omitempty"`
	Request  *llm.Request  `json:"request,omitempty"` // for a summary, as it cannot be derived
	Reply    *llm.Reply    `json:"reply,omitempty"`
	Digest   *Digest       `json:"digest,omitempty"`
	Room     *Room         `json:"room,omitempty"`
	Ref      int           `json:"ref,omitempty"`
	CallID   string        `json:"call_id,omitempty"`
	Subagent string        `json:"subagent,omitempty"` // the one that a Delegated entry links, or whose Action or Aside this is
	Tool     string        `json:"tool,omitempty"`
	Role     string        `json:"role,omitempty"` // the kind of subagent that a Delegated entry links
	Step     Step          `json:"step,omitempty"` // what an Aside was for
	Turn     string        `json:"turn,omitempty"` // when that of a Queued entry comes: Steering or FollowUp
	Status   string        `json:"status,omitempty"`
	Text     string        `json:"text,omitempty"`
	Files    []File        `json:"files,omitempty"`
	Attached string        `json:"attached,omitempty"` // the files that Text names
	Images   []llm.Image   `json:"images,omitempty"`
	Shown    []Lines       `json:"shown,omitempty"`
	Sighted  []Sighting    `json:"sighted,omitempty"` // the files that it shows some of, or wrote
	Refusal  tools.Refusal `json:"refusal,omitzero"`  // read it with [Entry.Refused]
	Cut      tools.Cut     `json:"cut,omitzero"`      // what a Result leaves out, which the model may read later
	// Question is what the model asked, if a Result's Text is the user's answer.
	Question string `json:"question,omitempty"`
	// Concludes and Warning are those of a Result's [tools.Output].
	Concludes bool     `json:"concludes,omitempty"`
	Warning   bool     `json:"warning,omitempty"`
	Facts     []string `json:"facts,omitempty"` // by id
	Snipped   []int    `json:"snipped,omitempty"`
	Changed   []string `json:"changed,omitempty"` // the paths that the task changed
	// Notices are what lode has remarked to the user since the entry before.
	Notices []string `json:"notices,omitempty"`
	// Detail is for a replay alone: the rest of the event that a Task, a Test, a Done or the end of a Delegated entry was reported by.
	Detail json.RawMessage `json:"detail,omitempty"`

	Edit *Edit `json:"edit,omitempty"`
	// Through is the last entry that a Reply's request was made of. Others may have come while it was on its way.
	Through int   `json:"through,omitempty"`
	Millis  int64 `json:"ms,omitempty"` // how long the request took

	Revised Revision `json:"-"`
}

// File is a text file that the user pasted or dropped into a message.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// WithFiles is a message as one text, with its files quoted below it.
func WithFiles(text string, files []File) string {
	for _, file := range files {
		text += "\n\n" + file.Name + ":\n" + defuse.Fenced(file.Text)
	}
	return text
}

// Terms is what a task is held to, beyond the rules of its conversation.
type Terms struct {
	// Brief is lode's words to the model, which may quote others. They follow the user's, or stand in their place.
	Brief string `json:"brief,omitempty"`
	// Strangers says that the Brief holds text that anyone may have written. From
	// then on, no mode lets a call reach another host or program without approval.
	Strangers bool `json:"strangers,omitempty"`
	// Query is what to retrieve code for, if not the user's words.
	Query string `json:"query,omitempty"`
	// ReadOnly refuses edits and commands that write, whatever the permission mode.
	ReadOnly bool `json:"read_only,omitempty"`
	// Check is a command that has to pass, whether or not a file has changed.
	Check string `json:"check,omitempty"`
	// Part names the step of a plan that the task is. Only the plan may go on with such a task.
	Part string `json:"part,omitempty"`
}

// Header is what seldom changes in a conversation. A Start entry has all of it,
// a Switch entry the Choice, and a Setup entry System and Tools.
type Header struct {
	Version int    `json:"version,omitempty"`
	Session string `json:"session,omitempty"`
	Root    string `json:"root,omitempty"`
	Choice
	System string     `json:"system,omitempty"`
	Tools  []llm.Tool `json:"tools,omitempty"`
}

// Choice is the model that a conversation is held with.
type Choice struct {
	Model    string `json:"model,omitempty"`
	Thinking string `json:"thinking,omitempty"`
	Window   int    `json:"window,omitempty"`
	// Settings is what a front end wants back when the conversation is taken up again.
	Settings map[string]string `json:"settings,omitempty"`
}

// Refused says why a Result was denied. Lines that were written before Refusal existed have that only in their text.
func (e Entry) Refused() tools.Refusal {
	if e.Status != string(tools.Denied) || e.Refusal != (tools.Refusal{}) {
		return e.Refusal
	}
	text := defuse.BeforeNotes(e.Text)
	if reason, byRule := strings.CutPrefix(text, "Refused, and nothing was done: "); byRule {
		return tools.Refusal{Reason: strings.TrimSuffix(reason, ".")}
	}
	_, words, _ := strings.Cut(text, "Their words: ")
	return tools.Refusal{ByUser: true, Reason: words}
}
