package session

import "github.com/lode/lode/agent/llm"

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
