package undo

import (
	"cmp"
	"path"
	"slices"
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

// split parts the changes of steps into those that can be taken back and the rest.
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
