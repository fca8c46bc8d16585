package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// SubagentID is the session id of a session's subagent.
func SubagentID(session, subagent string) string { return session + "." + subagent }

// Parent is the id of the session whose subagent s is, or "".
func (s Saved) Parent() string {
	if parent, _, ok := strings.Cut(s.ID, "."); ok {
		return parent
	}
	return ""
}

func subagentsOf(journal string) string { return strings.TrimSuffix(journal, extension) + ".subagents" }

// Subagent names the journal of the subagent that an entry of s links.
func (s Saved) Subagent(id string) Saved {
	id = SubagentID(s.ID, id)
	return Saved{ID: id, Path: filepath.Join(subagentsOf(s.Path), id+extension), Archived: s.Archived}
}

// CreateSubagent starts the journal of j's next subagent, which is saved if j is.
// The caller links it with the id that is returned, before it creates another.
func (j *Journal) CreateSubagent(header Header) (child *Journal, id string, err error) {
	dir, number := "", len(j.Tree().subagents())+1
	if j.file != nil {
		dir = subagentsOf(j.Path())
	}
	for ; ; number++ { // a process that was killed may not have linked its last
		id = strconv.Itoa(number)
		header.Session = SubagentID(j.ID(), id)
		if slices.ContainsFunc(j.Tree(), func(e Entry) bool { return e.Subagent == id }) {
			continue
		}
		if child, err = create(dir, header); !errors.Is(err, fs.ErrExist) {
			return child, id, err
		}
	}
}

// subagents lists the entries that start one, on any branch.
func (t Tree) subagents() (starts []Entry) {
	for _, e := range t {
		if e.Kind == Delegated && e.Status == "" {
			starts = append(starts, e)
		}
	}
	return starts
}

// SubagentOverview is what a list says of a subagent.
type SubagentOverview struct {
	Overview
	Kind     string `json:"kind"`
	Entry    int    `json:"entry"` // of the parent, that started it
	Requests int    `json:"requests"`
	Tokens   int    `json:"tokens"` // in and out
}

// Subagents sums up those of every branch of s, in the order of their start.
func (s Saved) Subagents() ([]SubagentOverview, error) {
	tree, err := Read(s.Path)
	list := []SubagentOverview{}
	for _, start := range tree.subagents() {
		o := SubagentOverview{Overview: s.Subagent(start.Subagent).Overview(), Kind: start.Role, Entry: start.ID}
		o.Title = start.Headline()
		for _, e := range tree {
			switch {
			case e.Subagent != start.Subagent:
			case e.Kind == Aside:
				o.Requests, o.Tokens = o.Requests+1, o.Tokens+e.Reply.Usage.Input+e.Reply.Usage.Output
			case e.Kind == Delegated && e.Status != "":
				o.Status, o.Problem, o.Updated = e.Status, "", e.Time
			}
		}
		list = append(list, o)
	}
	return list, err
}

func (s Store) findSubagent(prefix, id string) (Saved, error) {
	parent, err := s.Find(prefix)
	if err != nil {
		return Saved{}, err
	}
	saved := parent.Subagent(id)
	if _, notNumber := strconv.Atoi(id); cmp.Or(notNumber, exists(saved.Path)) != nil {
		return Saved{}, fmt.Errorf("%w: %s has no subagent %.40q; `lode sessions subagents %[2]s` lists them", ErrNoSession, parent.ID, id)
	}
	return saved, nil
}

func exists(path string) error {
	_, err := os.Stat(path)
	return err
}

// moveSubagents has the subagents of one journal hang under another.
func moveSubagents(from, to string) error {
	if err := os.Rename(subagentsOf(from), subagentsOf(to)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
