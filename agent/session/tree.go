package session

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/parallel"
)

// ErrNoEntry is matched by the error for an entry's id that a journal lacks.
var ErrNoEntry = errors.New("no such entry")

// Tree is the entries of a journal in the order of their ids, which start at 1.
type Tree []Entry

// Check returns an error unless t has an entry with this id.
func (t Tree) Check(id int) error {
	if id < 1 || id > len(t) {
		return fmt.Errorf("%w: the session has entries 1 to %d, and no %d", ErrNoEntry, len(t), id)
	}
	return nil
}

// At is the conversation that ends with the given entry, after the edits on its way.
func (t Tree) At(id int) History {
	path := t.Path(id)
	h := path[:0]
	for _, e := range path { // h shares its memory until the first edit
		if h = append(h, e); e.Edit != nil {
			h = h.apply(*e.Edit)
		}
	}
	return h
}

// Path is the entries from the root to the given one, as they were written.
func (t Tree) Path(id int) History {
	depth := 0
	for at := id; at > 0; at = t[at-1].Parent {
		depth++
	}
	h := make(History, depth)
	for ; id > 0; id = t[id-1].Parent {
		depth--
		h[depth] = t[id-1]
	}
	return h
}

// Usage is what the session has spent on all its branches, with its summaries and subagents.
func (t Tree) Usage() (spent llm.Usage) {
	for _, e := range t {
		if e.Reply != nil {
			spent.Add(e.Reply.Usage)
		}
	}
	return spent
}

// Latest is the conversation that was last added to.
func (t Tree) Latest() History { return t.At(len(t)) }

// Read returns the journal at path. A last line that a crash tore is left out.
func Read(path string) (Tree, error) {
	tree, _, err := readTree(path)
	return tree, err
}

// readTree also gives the length of the file's whole lines.
func readTree(path string) (tree Tree, whole int64, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	lines := slices.Collect(bytes.Lines(data))
	if len(lines) == 0 {
		return nil, 0, fmt.Errorf("%s: the journal is empty", path)
	}
	const step = 128
	tree, faults := make(Tree, len(lines)), make([]error, len(lines)/step+1)
	parallel.Ranges(len(lines), step, func(start, end int) {
		for i, fault := start, &faults[start/step]; i < end && *fault == nil; i++ {
			*fault = tree[i].decode(path, i+1, lines[i])
		}
	})
	if err := cmp.Or(faults...); err != nil {
		return nil, 0, err
	}
	return tree, int64(len(data)), nil
}

// ReadHeader reads no more than the first line of the journal at path.
func ReadHeader(path string) (Header, error) {
	file, err := os.Open(path)
	if err != nil {
		return Header{}, err
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadBytes('\n') // a part of one does not decode
	var e Entry
	if err := e.decode(path, 1, line); err != nil {
		return Header{}, err
	}
	return *e.Header, nil
}

// decode fills e from the line of that number.
func (e *Entry) decode(path string, number int, line []byte) error {
	// This decoder takes half the time of encoding/json, and with these options is as lenient.
	err := json.Unmarshal(line, e, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	switch {
	case e.Header != nil && e.Header.Version > Version:
		return fmt.Errorf("%s has format %d, and this lode reads up to %d: upgrade lode", path, e.Header.Version, Version)
	case err == nil && e.fits(number):
		return nil
	case number == 1:
		return fmt.Errorf("%s:1: the journal is damaged", path)
	}
	return fmt.Errorf("%s:%d: the journal is damaged; cut it off before that line to keep what is earlier", path, number)
}

// fits reports whether e can stand on the given line of a journal.
func (e Entry) fits(line int) bool {
	whole := true
	switch e.Kind {
	case Start, Switch, Setup:
		whole = e.Header != nil
	case Reply, Aside:
		whole = e.Reply != nil
	}
	return whole && e.ID == line && e.Parent >= 0 && e.Parent < line && (line == 1) == (e.Kind == Start) && (line == 1) == (e.Parent == 0)
}

// Limb is a run of entries that were written one after another, without going back.
type Limb struct {
	From    int    `json:"from,omitempty"` // the entry that it branches from; 0 for the first
	Last    int    `json:"last"`           // the entry to go back to, to be at its end again
	Current bool   `json:"current"`
	Edit    string `json:"edit,omitempty"` // what was edited in the request that it begins with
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
			limbs, task = append(limbs, Limb{From: e.Parent, Edit: t.EditTitle(e), Turns: []Turn{}}), -1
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
