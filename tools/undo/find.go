package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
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
	return s.findBy(ctx, name, func(tasks []*Task) (*Task, error) {
		at, undone := slices.IndexFunc(tasks, func(t *Task) bool { return t.open != nil || changed(t.applied()...) }), undoneLast(tasks)
		switch {
		case at >= 0:
			return tasks[at], nil
		case undone == nil:
			return nil, fmt.Errorf("%w for %s", ErrNoTask, cmp.Or(name, s.root))
		case name == "":
			return nil, fmt.Errorf("%w for %s, other than those already undone", ErrNoTask, s.root)
		}
		return undone, nil
	})
}

// findBy has pick choose among the tasks that name stands for, the last to act first.
func (s *Store) findBy(ctx context.Context, name string, pick func([]*Task) (*Task, error)) (t *Task, release func(), err error) {
	if err := s.checkFormat(); err != nil {
		return nil, nil, err
	}
	inUse, err := s.use()
	if err != nil {
		return nil, nil, err
	}
	tasks, err := s.named(ctx, name)
	if err == nil {
		t, err = pick(tasks)
	}
	if err != nil {
		inUse.Close()
		if above := s.recordedAbove(); above != "" && (errors.Is(err, ErrNoTask) || errors.Is(err, ErrBadSession)) {
			err = fmt.Errorf("%w. There are tasks for %s: run this there, or name it with -C", err, above)
		}
		return nil, nil, err
	}
	return t, func() { inUse.Close() }, nil
}

// Has reports whether the task that begins at this entry of a session's journal is on record.
func (s *Store) Has(session string, task int) bool { return s.has(taskID(session, task)) }

func (s *Store) has(id string) bool {
	_, err := os.Stat(s.path("tasks", id, "log"))
	return err == nil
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

func (s *Store) named(ctx context.Context, name string) ([]*Task, error) {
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
	return tasks, nil
}

// undoneLast is nil if no task is undone.
func undoneLast(tasks []*Task) (last *Task) {
	for _, t := range tasks {
		if t.Undone && (last == nil || t.lastUndo > last.lastUndo) {
			last = t
		}
	}
	return last
}
