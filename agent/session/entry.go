// Package session keeps the journal: the append-only record of a conversation,
// from which every request to the model is derived.
package session

import (
	"time"

	"github.com/lode/lode/agent/llm"
)

// Version is the journal format that this package writes.
const Version = 1

// Kind says what an entry records.
type Kind string

// The kinds of entry, with the fields that each fills.
const (
	Start   Kind = "start"   // Header; always the first entry
	Task    Kind = "task"    // Text: the user's words
	Context Kind = "context" // Text, Shown: retrieved code
	Note    Kind = "note"    // Text: lode's own words to the model
	Reply   Kind = "reply"   // Reply, and Status if the request failed
	Action  Kind = "action"  // CallID, Tool, Text: a diff or command about to take effect
	Result  Kind = "result"  // CallID, Tool, Status, Text, Shown
	Test    Kind = "test"    // Status, and Text if the model is told of a failure
	Snip    Kind = "snip"    // Snipped: entries that later requests leave out
	Done    Kind = "done"    // Status, and Text for the reason
)

// Entry is one line of a journal. Entries form a tree through Parent, and a
// conversation is the path from the root to one of them.
type Entry struct {
	ID     int       `json:"id"`
	Parent int       `json:"parent,omitempty"`
	Time   time.Time `json:"time"`
	Kind   Kind      `json:"kind"`

	Header  *Header     `json:"header,omitempty"`
	Reply   *llm.Reply  `json:"reply,omitempty"`
	CallID  string      `json:"call_id,omitempty"`
	Tool    string      `json:"tool,omitempty"`
	Status  string      `json:"status,omitempty"`
	Text    string      `json:"text,omitempty"`
	Images  []llm.Image `json:"images,omitempty"` // of a Task or a Result
	Shown   []Lines     `json:"shown,omitempty"`
	Snipped []int       `json:"snipped,omitempty"`
}

// Header is what stays fixed for a conversation.
type Header struct {
	Version int        `json:"version"`
	Session string     `json:"session"`
	Root    string     `json:"root"`
	Model   string     `json:"model"`
	Window  int        `json:"window"`
	System  string     `json:"system"`
	Tools   []llm.Tool `json:"tools"`
}
