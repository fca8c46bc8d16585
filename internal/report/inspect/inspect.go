// Package inspect shows what a model saw, from a journal alone: the trace of a
// session, each request as it was sent, and what was snipped or summarised. It needs
// no model, key or network. Sizes in tokens are estimates, but for a Usage.
package inspect

import (
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Span is the time and the tokens that something took, with all that is nested in it.
type Span struct {
	Started time.Time `json:"started"`
	Millis  int64     `json:"ms"`
	Usage   llm.Usage `json:"usage,omitzero"`
}

// Trace is one branch of a session. Its rounds are as they ran, whatever was edited later.
type Trace struct {
	Session string `json:"session"`
	Model   string `json:"model"`
	Span
	At       int      `json:"at"`     // the branch's last entry
	Edited   bool     `json:"edited"` // a request was edited on the way, so tools ask first
	Branches []Branch `json:"branches"`
	Turns    []Turn   `json:"turns"`
	// Asides are the work outside any task: compaction that the user asked for, and learning for the memory.
	Asides []Event `json:"asides,omitempty"`
}

// Branch is a run of entries. To go back to its end makes it longer, and no new one.
type Branch struct {
	From    int       `json:"from"`   // the entry that it leaves; 0 for the first
	Parent  int       `json:"parent"` // the index of the branch that it leaves
	Last    int       `json:"last"`   // its end: the entry at which to trace it, or to go back to
	Started time.Time `json:"started"`
	Title   string    `json:"title"` // of its last task or edit
	Rounds  int       `json:"rounds"`
	Edited  bool      `json:"edited"`
	Current bool      `json:"current"`
}

// Turn is a task.
type Turn struct {
	Entry  int    `json:"entry"`
	Title  string `json:"title"`
	Status string `json:"status"` // "unfinished" until it has ended
	Span
	Rounds []Round `json:"rounds"`
	Asides []Event `json:"asides,omitempty"` // its requests for summaries, which belong to no round
}

// Round is one request: what led up to it, its reply, and its tools.
type Round struct {
	// Entry is the reply's. It is 0 for the events that lead up to a request that has no reply yet.
	Entry  int          `json:"entry"`
	Number int          `json:"number"` // on the branch, from 1
	Step   session.Step `json:"step,omitempty"`
	Model  string       `json:"model,omitempty"`
	Title  string       `json:"title"` // the tools that it called, or the start of its words
	Span
	Failed    bool    `json:"failed,omitempty"`
	Stopped   bool    `json:"stopped,omitempty"` // it is Failed only because the user stopped the task
	Edited    bool    `json:"edited,omitempty"`  // it is the first after an edit
	Retries   int     `json:"retries,omitempty"`
	Fallbacks int     `json:"fallbacks,omitempty"`
	Events    []Event `json:"events"`
}

// Event is an entry of the journal in brief. [Payload] has its text.
type Event struct {
	Entry int `json:"entry"`
	// Kind is the entry's, or "edit" for a branch that edits a request.
	Kind   session.Kind `json:"kind"`
	Title  string       `json:"title"`
	Tool   string       `json:"tool,omitempty"`
	Status string       `json:"status,omitempty"` // of an aside, what it was for: "summarise" or "remember"
	Tokens int          `json:"tokens,omitempty"` // what it adds to later requests
	Span
	Subagent *Trace `json:"subagent,omitempty"` // whose Session names it as any other is named
	Problem  string `json:"problem,omitempty"`  // why a subagent's journal cannot be read
}

// Request is what the model was told in a round.
type Request struct {
	Entry    int `json:"entry"`    // of the reply; 0 for a request that has yet to be sent
	Through  int `json:"through"`  // the last entry that it was made of, which an edit names
	Previous int `json:"previous"` // the reply of the round before, or 0
	Window   int `json:"window"`
	Tokens   int `json:"tokens"`

	Parts        session.Fill `json:"parts"`
	System       string       `json:"system"`
	SystemTokens int          `json:"system_tokens"`
	Tools        []Tool       `json:"tools"`
	Messages     []Message    `json:"messages"`
	Change       Change       `json:"change"`
	Retrieved    []Retrieval  `json:"retrieved"` // the packs and searches that are new in it
	Snipped      []Stored     `json:"snipped"`   // what it holds only a preview of
	Wire         Wire         `json:"wire"`
	Reply        *Message     `json:"reply,omitempty"`
	Usage        llm.Usage    `json:"usage,omitzero"`
}

// Tool is a tool's definition.
type Tool struct {
	llm.Tool
	Tokens int `json:"tokens"`
}

// Message is what one entry says to the model.
type Message struct {
	Index     int          `json:"index"`
	Entry     int          `json:"entry"`
	Kind      session.Kind `json:"kind"` // the entry's: task, context, reply, result, summary and so on
	Role      llm.Role     `json:"role"`
	Text      string       `json:"text"`
	Reasoning string       `json:"reasoning,omitempty"`
	Signed    bool         `json:"signed,omitempty"` // the provider wants fields of it back unchanged
	Calls     []llm.Call   `json:"calls,omitempty"`
	CallID    string       `json:"call_id,omitempty"`
	Tool      string       `json:"tool,omitempty"`
	Images    int          `json:"images,omitempty"`
	Tokens    int          `json:"tokens"`
	Bytes     int          `json:"bytes"`
	Joined    bool         `json:"joined,omitempty"` // it is sent as one message with the one before
	Snipped   bool         `json:"snipped,omitempty"`
	Edited    bool         `json:"edited,omitempty"` // the user wrote or changed it in an edit
	// Since is "same", "new" or "rewritten", against the round before.
	Since string `json:"since"`
	Was   string `json:"was,omitempty"` // the text of a rewritten one in the round before
}

// Change is how a request differs from that of the round before, or if it is the first and edited, from its original.
type Change struct {
	Kind string `json:"kind"` // "first", "same", "appended" or "rewritten"
	// At is the index of the first message that differs, or the number of messages if none does.
	At         int       `json:"at"`
	System     bool      `json:"system,omitempty"`
	SystemDiff string    `json:"system_diff,omitempty"` // unified
	Tools      bool      `json:"tools,omitempty"`
	Causes     []string  `json:"causes"`  // of "snip", "summary", "edit", "setup" and "model"
	Removed    []Message `json:"removed"` // with their indexes in the round before
	Tokens     int       `json:"tokens"`  // more than before, or fewer
}

// Retrieval is code that a pack or a search brought.
type Retrieval struct {
	Entry  int           `json:"entry"`
	Query  string        `json:"query,omitempty"` // of a search that the model made
	Places []event.Place `json:"places"`
	Tokens int           `json:"tokens"`
}

// Wire is a request's body, made again from the journal.
type Wire struct {
	// Check is "exact" if Body has the stored hash, "differs" if not, "unrecorded"
	// if no hash was stored, and "unsent" for a request that has yet to be made.
	Check   string `json:"check"`
	Note    string `json:"note"` // Check in words
	Format  string `json:"format,omitempty"`
	Address string `json:"address,omitempty"`
	Model   string `json:"model,omitempty"`
	SHA256  string `json:"sha256,omitempty"` // as stored
	Bytes   int    `json:"bytes,omitempty"`  // as stored
	Body    string `json:"body,omitempty"`
}

// Context is the state of the window at the end of a branch.
type Context struct {
	At        int          `json:"at"`
	Window    int          `json:"window"`
	Limit     int          `json:"limit"` // of a request; the rest of the window is for the reply
	Used      int          `json:"used"`
	Parts     session.Fill `json:"parts"`
	Stored    []Stored     `json:"stored"`
	Summaries []Summary    `json:"summaries"`
}

// Stored is a text that has left the context, and that the model can read again by its Reference.
type Stored struct {
	Entry     int          `json:"entry"`
	Reference string       `json:"reference"`
	Kind      session.Kind `json:"kind"`
	Tool      string       `json:"tool,omitempty"`
	Title     string       `json:"title"`
	Tokens    int          `json:"tokens"`
	Left      int          `json:"left"` // the tokens of its preview; 0 once a summary covers it
	By        int          `json:"by"`   // the entry of the snip or summary
	Covered   bool         `json:"covered,omitempty"`
}

// Summary is one summary, with the stages that it went through.
type Summary struct {
	Entry     int           `json:"entry"` // of its first stage
	Form      session.Form  `json:"form"`
	From      int           `json:"from"`
	Through   int           `json:"through"`
	Direction string        `json:"direction,omitempty"`
	Stage     string        `json:"stage"` // the last: started, candidate, active, folded or rejected
	InEffect  bool          `json:"in_effect"`
	Request   int           `json:"request,omitempty"` // the entry to ask [Journal.Request] for, once it has been answered
	Stages    []Stage       `json:"stages"`
	Text      string        `json:"text,omitempty"`
	Tokens    int           `json:"tokens"`
	Reason    string        `json:"reason,omitempty"` // for a rejection
	Usage     llm.Usage     `json:"usage,omitzero"`
	Room      *session.Room `json:"room,omitempty"`
}

// Stage is a step in the life of a summary.
type Stage struct {
	Entry int       `json:"entry"`
	Stage string    `json:"stage"`
	Time  time.Time `json:"time"`
}

// Payload is the whole text of an entry.
type Payload struct {
	Entry     int          `json:"entry"`
	Kind      session.Kind `json:"kind"`
	Text      string       `json:"text"`
	Reasoning string       `json:"reasoning,omitempty"`
	Tokens    int          `json:"tokens"`
}
