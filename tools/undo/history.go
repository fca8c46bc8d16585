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
				// A folder that was not looked into has been replaced.
				c.After.Altered = c.After.Kind == folder && c.Before.Kind == folder && c.Before.Gap != ""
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
	// Lost says that something which the task removed or replaced is not back.
	Lost bool `json:"lost,omitempty"`

	under quoted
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
			c := change{Path: quoted(name), Before: changes[0].Before, After: changes[len(changes)-1].After}
			left = append(left, Left{Path: c.label(), Kind: c.verb(), Reason: string(cmp.Or(c.gap(), underTest)), under: changes[0].Under})
		}
	}
	return history, byFolder(left)
}

// byFolder has one entry stand for all those in a wholly ignored folder. Those that are lost speak first.
func byFolder(left []Left) []Left {
	folded, at := []Left{}, map[quoted]int{}
	for _, l := range left {
		i, seen := at[l.under]
		if l.under == "" || !seen {
			at[l.under], folded = len(folded), append(folded, l)
			continue
		}
		sum := &folded[i]
		if sum.Path = string(l.under) + "/"; sum.Kind != l.Kind {
			sum.Kind = "modified"
		}
		if l.Lost && !sum.Lost {
			sum.Lost, sum.Reason = true, l.Reason
		}
	}
	return folded
}

// lost reports whether a change that has a gap did away with something of value.
func (c change) lost() bool {
	switch c.gap() {
	case special, moved, unclaimed:
		return false
	case ignored:
		return c.Before.Kind != absent && !isCache(string(c.Under))
	case derived:
		return c.After.Kind == absent && !isCache(string(c.Path))
	}
	return true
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
		left = append(left, Left{c.label(), c.verb(), string(why), c.lost(), c.Under})
		if history[name] = changes[:at]; at == 0 || why != unclaimed {
			delete(history, name)
		}
	}
	return history, left
}
