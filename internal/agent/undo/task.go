package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Errors of [Store.Find].
var (
	ErrNoTask     = errors.New("no task's changes are on record")
	ErrBadSession = errors.New("bad session id")
)

// Find returns the latest task that changed something and has not been undone.
// A name narrows that to the session whose id begins with it, and then gives the
// task undone last if there is no other. With a dot and a number, as in a
// [Task.ID], it names one task. The record stays until release is called.
func (s *Store) Find(ctx context.Context, name string) (t *Task, release func(), err error) {
	if err := s.checkFormat(); err != nil {
		return nil, nil, err
	}
	inUse, err := lock(s.path("lock"), unix.LOCK_SH)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, nil, err
	}
	if t, err = s.find(ctx, name); err != nil {
		inUse.Close()
		if above := s.recordedAbove(); above != "" && (errors.Is(err, ErrNoTask) || errors.Is(err, ErrBadSession)) {
			err = fmt.Errorf("%w. There are tasks for %s: run this there, or name it with -C", err, above)
		}
		return nil, nil, err
	}
	return t, func() { inUse.Close() }, nil
}

// recordedAbove is the nearest folder above the project that has tasks on record, or "".
func (s *Store) recordedAbove() string {
	for _, dir := range parents(s.root) {
		if above, err := Open(s.home, dir); err == nil && len(names(above.path("tasks"))) > 0 {
			return dir
		}
	}
	return ""
}

func (s *Store) find(ctx context.Context, name string) (*Task, error) {
	tasks, err := s.tasks(ctx)
	if err != nil {
		return nil, err
	}
	prefix, entry, exact := strings.Cut(strings.ToLower(name), ".")
	tasks = slices.DeleteFunc(tasks, func(t *Task) bool {
		return !strings.HasPrefix(t.Session, prefix) || exact && t.ID != t.Session+"."+entry
	})
	sessions := map[string]bool{}
	for _, t := range tasks {
		sessions[t.Session] = true
	}
	switch {
	case name != "" && len(tasks) == 0:
		return nil, fmt.Errorf("%w %q: no task on record that changed files in %s has it", ErrBadSession, name, s.root)
	case name != "" && len(sessions) > 1:
		return nil, fmt.Errorf("%w %q: it could be %s", ErrBadSession, name, strings.Join(sortedKeys(sessions), " or "))
	}
	if at := slices.IndexFunc(tasks, func(t *Task) bool { return t.open != nil || changed(t.applied()...) }); at >= 0 {
		return tasks[at], nil
	}
	switch tasks = slices.DeleteFunc(tasks, func(t *Task) bool { return !t.Undone }); {
	case len(tasks) == 0 && name != "":
		return nil, fmt.Errorf("%w for %s", ErrNoTask, name)
	case len(tasks) == 0:
		return nil, fmt.Errorf("%w for %s", ErrNoTask, s.root)
	case name == "":
		return nil, fmt.Errorf("%w for %s, other than those already undone", ErrNoTask, s.root)
	}
	return slices.MaxFunc(tasks, func(a, b *Task) int { return cmp.Compare(a.lastUndo, b.lastUndo) }), nil
}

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

// parents lists the folders above name, nearest first.
func parents(name string) (dirs []string) {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
