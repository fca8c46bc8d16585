package session

import (
	"slices"

	"github.com/lode/lode/agent/llm"
)

// Edit is how a branch's conversation differs from the one that it leaves.
// It holds only what the user changed, and [Tree.At] applies it.
type Edit struct {
	System  *string  `json:"system,omitempty"`
	Changes []Change `json:"changes,omitempty"` // in the order of the conversation
}

// Change alters, removes or adds one message.
type Change struct {
	// At is a position in the conversation that the branch leaves, and no id, as an added entry has none of its own.
	At int `json:"at"`
	// Part names one of the messages of the summary at that position.
	Part Part `json:"part,omitempty"`
	// Add puts the Message before that position, and not in its place.
	Add bool `json:"add,omitempty"`
	// Message is nil for a removal.
	Message *llm.Message `json:"message,omitempty"`
}

// Part is one of the messages of a [Frame].
type Part string

const (
	opening Part = "opening"
	asking  Part = "request"
	noting  Part = "notes"
	closing Part = "closing"
)

// Revision is what an [Edit] has done to an entry of a [History].
type Revision int

// The revisions. An added entry has the id of the one that follows it, and is never snipped.
const (
	Changed Revision = iota + 1
	Added
)

// Removed stands in a [History] for an entry that an [Edit] took out. No journal has it.
const Removed Kind = "removed"

// SinceEdit is h from its last edit on, or nil if it has none.
func (h History) SinceEdit() History {
	for i, e := range slices.Backward(h) {
		if e.Edit != nil {
			return h[i:]
		}
	}
	return nil
}

// With is h as it would be on a branch that makes edit.
func (h History) With(edit Edit) History {
	last := h[len(h)-1].ID
	return append(slices.Clone(h), Entry{ID: last + 1, Parent: last, Kind: Branch, Edit: &edit}).apply(edit)
}

// apply makes the edit of h's last entry. It may write to h, but not to what its entries point to.
func (h History) apply(edit Edit) History {
	for i, e := range h {
		if edit.System != nil && (e.Kind == Start || e.Kind == Setup) {
			h[i].Header = new(*e.Header)
			h[i].Header.System = *edit.System
		}
	}
	added := map[int]History{}
	for _, c := range edit.Changes {
		switch {
		case c.At < 1 || c.At >= len(h): // only in a journal that was altered by hand
		case c.Add && c.Message != nil:
			added[c.At] = append(added[c.At], addedBefore(h[c.At], *c.Message))
		case c.Part != "":
			h[c.At].revisePart(c.Part, c.Message)
		default:
			h.revise(c.At, c.Message)
		}
	}
	edited := make(History, 0, len(h)+len(edit.Changes))
	for i, e := range h {
		edited = append(append(edited, added[i]...), e)
	}
	return edited
}

func addedBefore(next Entry, m llm.Message) Entry {
	e := Entry{ID: next.ID, Parent: next.Parent, Time: next.Time, Revised: Added, Kind: Steer, Text: m.Text}
	switch m.Role {
	case llm.Assistant:
		e.Kind, e.Text, e.Reply = Reply, "", &llm.Reply{Message: m}
	case llm.ToolResult:
		e.Kind, e.CallID, e.Tool = Result, m.CallID, m.Tool
	}
	return e
}

// revise puts m in the place of an entry's message. What vouched for the old
// one goes with it: signed reasoning, and the record of the lines that it showed.
func (h History) revise(at int, m *llm.Message) {
	e := &h[at]
	if e.Revised != Added {
		e.Revised = Changed
		h.unsnip(e.ID)
	}
	e.Shown, e.Sighted, e.Files, e.Attached = nil, nil, nil, ""
	if e.Terms != nil { // the rules of a task outlast its words
		e.Terms = new(*e.Terms)
		e.Terms.Brief = ""
	}
	switch {
	case m == nil && e.Kind == Task:
		e.Text, e.Images = "", nil
	case m == nil:
		*e = Entry{ID: e.ID, Parent: e.Parent, Time: e.Time, Kind: Removed, Revised: e.Revised}
	case e.Kind == Reply:
		e.Reply = new(*e.Reply)
		e.Reply.Message = llm.Message{Role: llm.Assistant, Text: m.Text, Calls: m.Calls}
		for i := at + 1; i < len(h) && h[i].Kind != Reply; i++ {
			if h[i].Kind == Result && (h[i].Tool == "edit" || h[i].Tool == "write") { // the model knew these lines from its call
				h[i].Shown, h[i].Sighted = nil, nil
			}
		}
	default:
		e.Text = m.Text
	}
}

// unsnip keeps an earlier snip from shortening what the user has written since.
func (h History) unsnip(id int) {
	for i, e := range h {
		if at := slices.Index(e.Snipped, id); at >= 0 {
			h[i].Snipped = slices.Delete(slices.Clone(e.Snipped), at, at+1)
			if old := h.Position(id); old >= 0 {
				h[old].Images = nil // the snip had taken them out
			}
		}
	}
}

func (e *Entry) revisePart(part Part, m *llm.Message) {
	if e.Digest == nil || e.Digest.Frame == nil {
		return
	}
	digest, frame, text := *e.Digest, *e.Digest.Frame, ""
	if m != nil {
		text = m.Text
	}
	switch part {
	case opening:
		frame.Opening = text
	case asking:
		frame.Request = text
	case noting: // the next summary builds on them
		frame.Notes, digest.Notes = text, []string{text}
	case closing:
		frame.Closing = text
	}
	digest.Frame, e.Digest = &frame, &digest
}

// Position is the index of the entry with the given id, or -1.
func (h History) Position(id int) int {
	if through, _ := h.Split(id); len(through) > 0 && through[len(through)-1].ID == id {
		return len(through) - 1
	}
	return -1
}

// Slot is what one entry says in a request. Neighbouring ones of the user's are sent as one message.
type Slot struct {
	Entry   Entry // as the model has it
	Message llm.Message
	At      int  // as in a [Change]
	Part    Part // as in a [Change]
	Snipped bool
}

// Slots is the next request, entry by entry.
func (h History) Slots() []Slot {
	snipped, positions := h.snipped(), map[int][]int{}
	for i, e := range h {
		positions[e.ID] = append(positions[e.ID], i)
	}
	var slots []Slot
	parts := []Part{opening, asking, noting, closing}
	for _, e := range h.Visible() {
		slot := Slot{Entry: e, Snipped: snipped[e.ID] && e.Revised != Added}
		switch {
		case e.Digest != nil && e.Kind != Summary:
			slot.At, slot.Part, parts = h.Position(e.ID), parts[0], parts[1:]
		case e.Revised != Added:
			slot.At = h.Position(e.ID)
		default: // those that share an id are in order, and a summary may hide some
			left := positions[e.ID]
			for h[left[0]].Kind != e.Kind {
				left = left[1:]
			}
			slot.At, positions[e.ID] = left[0], left[1:]
		}
		if messages := (History{e}).request().Messages; messages != nil {
			slot.Message = messages[0]
			slots = append(slots, slot)
		}
	}
	return slots
}
