package undo

import (
	"cmp"
	"path"
	"slices"

	"github.com/lode/lode/index/files"
)

// historyOf gives each path's changes in order. A path has more than one only if
// something else changed it between the steps.
func historyOf(steps []step) map[string][]change {
	history := map[string][]change{}
	for _, step := range steps {
		for _, c := range step.Changes {
			name := string(c.Path)
			earlier := history[name]
			if n := len(earlier) - 1; n >= 0 && c.Before.Gap != unclaimed && (earlier[n].After.same(c.Before) || earlier[n].After.Gap != "" && c.Before.Gap != "") {
				c.Before, earlier = earlier[n].Before, earlier[:n]
			}
			if !c.Before.same(c.After) {
				earlier = append(earlier, c)
			}
			if history[name] = earlier; len(earlier) == 0 {
				delete(history, name)
			}
		}
	}
	return history
}

// Left is a change that cannot be taken back.
type Left struct {
	Path   string `json:"path"`
	Kind   string `json:"kind"` // created, modified or deleted
	Reason string `json:"reason"`
	// Lost says that the file is of a sort that is covered, but no copy could be kept.
	Lost bool `json:"lost,omitempty"`
}

func (c change) verb() string {
	switch {
	case c.Before.Kind == absent:
		return "created"
	case c.After.Kind == absent:
		return "deleted"
	}
	return "modified"
}

// label is the path, with a slash at the end of a folder's.
func (c change) label() string {
	if c.Before.Kind == folder && c.After.Kind == absent || c.After.Kind == folder && (c.Before.Kind == absent || c.Before.Kind == folder) {
		return string(c.Path) + "/"
	}
	return string(c.Path)
}

// split divides the changes of steps into those that can be taken back and the rest.
func split(steps []step) (map[string][]change, []Left) {
	history, left := splitSteps(only(steps, isAction))
	tested := historyOf(only(steps, isTests))
	for _, name := range sortedKeys(tested) {
		if changes := tested[name]; !slices.ContainsFunc(left, func(l Left) bool { return path.Clean(l.Path) == name }) {
			c := change{quoted(name), changes[0].Before, changes[len(changes)-1].After}
			left = append(left, Left{Path: c.label(), Kind: c.verb(), Reason: string(cmp.Or(c.gap(), underTest))})
		}
	}
	return history, left
}

func splitSteps(steps []step) (map[string][]change, []Left) {
	history, left := historyOf(steps), []Left{}
	for _, name := range sortedKeys(history) {
		changes := history[name]
		at := slices.IndexFunc(changes, func(c change) bool { return c.gap() != "" })
		if at < 0 {
			continue
		}
		c, why := changes[at], changes[at].gap()
		left = append(left, Left{c.label(), c.verb(), string(why), why == tooLarge || why == noRoom || why == unreadable})
		if history[name] = changes[:at]; at == 0 || why != unclaimed {
			delete(history, name)
		}
	}
	return history, left
}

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

// asFile treats a folder as absent, as its files have changes of their own.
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
