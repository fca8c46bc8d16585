package undo

import (
	"slices"

	"github.com/lode/lode/index/files"
)

// Change is the net change to one file.
type Change struct {
	Path string `json:"path"`
	Kind string `json:"kind"` // created, modified or deleted
	// Added and Removed count lines. Both are 0 for a file that is binary, or not covered.
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// Changes lists by path what the task's edits and commands have changed, and
// what has not been taken back. Of the ignored files that only commands changed,
// which are mostly a build's, it has only those that hold credentials.
func (r *Recorder) Changes() []Change {
	list := []Change{}
	history := historyOf(only(r.task.applied(), isAction))
	for _, name := range sortedKeys(history) {
		changes := slices.DeleteFunc(history[name], func(c change) bool { return c.Before.Gap == unclaimed })
		if len(changes) == 0 || incidental(changes) && !files.IsSecret(name, nil) {
			continue
		}
		net := change{quoted(name), changes[0].Before.asFile(), changes[len(changes)-1].After.asFile()}
		if net.Before.Kind == absent && net.After.Kind == absent || net.gap() == special {
			continue
		}
		sum := Change{Path: name, Kind: net.verb()}
		for _, c := range changes {
			added, removed := r.count(c)
			sum.Added, sum.Removed = sum.Added+added, sum.Removed+removed
		}
		list = append(list, sum)
	}
	return list
}

// asFile takes a folder for nothing, as its files have changes of their own.
func (s state) asFile() state {
	if s.Kind == folder {
		return state{}
	}
	return s
}

// count compares two versions of a file only once.
func (r *Recorder) count(c change) (added, removed int) {
	if c.gap() != "" {
		return 0, 0
	}
	key := [2]string{c.Before.Hash, c.After.Hash}
	lines, known := r.counted[key]
	if !known {
		f, _ := r.task.store.diff(change{c.Path, c.Before.asFile(), c.After.asFile()}) // undo and diff report a damaged copy
		lines = [2]int{f.Added, f.Removed}
		r.counted[key] = lines
	}
	return lines[0], lines[1]
}
