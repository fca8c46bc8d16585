package session

import (
	"slices"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/text/defuse"
)

// The Status of a Summary entry is the stage that a summary has reached.
const (
	SummaryStarted   = "started"   // the model is asked
	SummaryCandidate = "candidate" // it passed the checks, and waits until room is needed
	SummaryRejected  = "rejected"  // Text says why; nothing changes
	SummaryActive    = "active"    // requests hold it in place of what it covers
	SummaryFolded    = "folded"    // as active, and in place of the earlier summaries too
)

// Form says how a summary stands to those before it.
type Form string

// The forms.
const (
	Baseline Form = "baseline" // the first
	Delta    Form = "delta"    // it follows the others
	Fold     Form = "fold"     // a new baseline, made of the others and what came since
	Refresh  Form = "refresh"  // the same notes, without what was kept for a task that is over
)

// Digest describes a summary.
type Digest struct {
	Form      Form   `json:"form"`
	Base      int    `json:"base,omitempty"` // the summary entry that was in effect
	From      int    `json:"from"`           // the first entry that is new in it
	Through   int    `json:"through"`        // the last that it covers
	Direction string `json:"direction,omitempty"`
	// Notes are the baseline and the deltas, this one last. There are none before the candidate.
	Notes []string `json:"notes,omitempty"`
	// Frame is set once it takes effect.
	Frame *Frame `json:"frame,omitempty"`
}

// Frame is what requests hold in place of the covered entries, in this order.
// The notes are in the model's role, so that what tools said gains no authority by them.
type Frame struct {
	Opening string `json:"opening,omitempty"`
	Kept    []int  `json:"kept,omitempty"` // covered entries that stay as they are
	Request string `json:"request"`
	Notes   string `json:"notes"`
	Closing string `json:"closing"`

	Changed []string `json:"changed,omitempty"` // every changed path; Closing may lack room for some
}

// Room is the budget at a rewrite, in tokens.
type Room struct {
	Window int `json:"window"`
	Before int `json:"before"`
	After  int `json:"after"`
}

// Summary is the summary entry in effect, or the zero Entry.
func (h History) Summary() Entry {
	for _, e := range slices.Backward(h) {
		if e.Kind == Summary && e.Digest != nil && e.Digest.Frame != nil {
			return e
		}
	}
	return Entry{}
}

// summarised puts the summary in effect in place of the entries that it covers.
// Its parts come as notes and a reply, which have its ID and Digest.
func (h History) summarised() History {
	summary := h.Summary()
	if summary.Digest == nil {
		return slices.Clone(h)
	}
	frame := summary.Digest.Frame
	note := func(text string) Entry { return Entry{ID: summary.ID, Kind: Note, Text: text, Digest: summary.Digest} }
	covered, rest := h.Split(summary.Digest.Through)
	visible := History{note(frame.Opening)}
	for _, e := range covered {
		if e.Question != "" { // its call is gone, so it becomes a message of the user's
			e = Entry{ID: e.ID, Kind: Steer, Text: e.Text, Terms: &Terms{Brief: "<lode>That answered your question: " + defuse.Tags(e.Question) + "</lode>"}}
		}
		if e.Header != nil || slices.Contains(frame.Kept, e.ID) && slices.Contains([]Kind{Task, Steer, Agreed, Recalled}, e.Kind) { // an added entry shares its id
			visible = append(visible, e)
		}
	}
	notes := note("")
	notes.Kind, notes.Reply = Reply, &llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: frame.Notes}}
	return slices.Concat(visible, History{note(frame.Request), notes, note(frame.Closing)}, rest)
}

// Split parts h after the given id.
func (h History) Split(id int) (through, after History) {
	at, _ := slices.BinarySearchFunc(h, id+1, func(e Entry, id int) int { return e.ID - id })
	return h[:at:at], h[at:]
}

// Entry is the one with the given id, or the zero Entry if that is not on this branch.
func (h History) Entry(id int) Entry {
	if at := h.Position(id); at >= 0 {
		return h[at]
	}
	return Entry{}
}
