package session

import "time"

// Limb is a run of entries that were written one after another, without going back.
type Limb struct {
	From    int    `json:"from,omitempty"` // the entry that it branches from; 0 for the first
	Last    int    `json:"last"`           // the entry to go back to, to be at its end again
	Current bool   `json:"current"`
	Turns   []Turn `json:"turns"`
}

// Turn is a message of the user's, or a task that lode set.
type Turn struct {
	Entry  int       `json:"entry"`
	Kind   Kind      `json:"kind"` // Task or Steer
	Time   time.Time `json:"time"`
	Title  string    `json:"title"`
	Status string    `json:"status,omitempty"` // how a Task last ended on its limb
	Held   bool      `json:"held"`             // the present conversation has it
}

// Limbs is the tree in outline, oldest first. The last one is current.
func (t Tree) Limbs() []Limb {
	held := map[int]bool{}
	for id := len(t); id > 0; id = t[id-1].Parent {
		held[id] = true
	}
	var limbs []Limb
	task := -1
	for _, e := range t {
		if e.Kind == Start || e.Kind == Branch {
			limbs, task = append(limbs, Limb{From: e.Parent, Turns: []Turn{}}), -1
		}
		limb := &limbs[len(limbs)-1]
		limb.Last, limb.Current = e.ID, e.ID == len(t)
		if e.Kind == Task || e.Kind == Steer {
			limb.Turns = append(limb.Turns, Turn{Entry: e.ID, Kind: e.Kind, Time: e.Time, Title: e.Headline(), Held: held[e.ID]})
		}
		if e.Kind == Task {
			task = len(limb.Turns) - 1
			limb.Turns[task].Status = Unfinished
		} else if e.Kind == Done && task >= 0 {
			limb.Turns[task].Status = e.Status
		}
	}
	return limbs
}
