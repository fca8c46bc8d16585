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

// Find returns the task whose session id begins with prefix, or without one
// the latest that changed something and has not been undone. Its record stays
// until release is called.
func (s *Store) Find(ctx context.Context, prefix string) (t *Task, release func(), err error) {
	inUse, err := lock(s.path("lock"), unix.LOCK_SH)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, nil, err
	}
	if t, err = s.find(ctx, prefix); err != nil {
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

func (s *Store) find(ctx context.Context, prefix string) (*Task, error) {
	tasks, err := s.tasks(ctx)
	if err != nil {
		return nil, err
	}
	var matches []string
	var found *Task
	for _, t := range tasks {
		if prefix == "" && !t.Undone && (t.changed() || t.open != nil) {
			return t, nil
		}
		if prefix != "" && strings.HasPrefix(t.Session, strings.ToLower(prefix)) {
			matches, found = append(matches, t.Session), t
		}
	}
	switch {
	case prefix == "" && slices.ContainsFunc(tasks, (*Task).changed):
		return nil, fmt.Errorf("%w for %s, other than those already undone", ErrNoTask, s.root)
	case prefix == "":
		return nil, fmt.Errorf("%w for %s", ErrNoTask, s.root)
	case found == nil:
		return nil, fmt.Errorf("%w %q: no task on record that changed files in %s has it", ErrBadSession, prefix, s.root)
	case len(matches) > 1:
		return nil, fmt.Errorf("%w %q: it could be %s", ErrBadSession, prefix, strings.Join(matches, " or "))
	}
	return found, nil
}

// stepsOf gives either the task's test runs, or its edits and commands.
func (t *Task) stepsOf(tests bool) []line {
	return slices.DeleteFunc(slices.Clone(t.steps), func(step line) bool { return step.Tests != tests })
}

// historyOf gives each path's changes in order. A path has more than one only if
// something else changed it between the steps.
func historyOf(steps []line) map[string][]change {
	history := map[string][]change{}
	for _, step := range steps {
		for _, c := range step.Changes {
			name := string(c.Path)
			if c.Before.isPlaceholder() { // an earlier crash left it
				c.Before = state{}
			}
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

// changed does not count the caches that running anything leaves behind.
func (t *Task) changed() bool {
	for _, changes := range historyOf(t.stepsOf(false)) {
		if slices.ContainsFunc(changes, func(c change) bool { return c.After.Gap != derived && !c.After.isPlaceholder() }) {
			return true
		}
	}
	return false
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

// split parts the task's changes into those that can be taken back and the rest.
func (t *Task) split() (map[string][]change, []Left) {
	history, left := splitSteps(t.stepsOf(false))
	tested := historyOf(t.stepsOf(true))
	for _, name := range sortedKeys(tested) {
		if changes := tested[name]; !slices.ContainsFunc(left, func(l Left) bool { return path.Clean(l.Path) == name }) {
			c := change{quoted(name), changes[0].Before, changes[len(changes)-1].After}
			left = append(left, Left{Path: c.label(), Kind: c.verb(), Reason: string(cmp.Or(c.gap(), underTest))})
		}
	}
	return history, left
}

func splitSteps(steps []line) (map[string][]change, []Left) {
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
