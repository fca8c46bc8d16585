package undo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Rewind leaves of a session's changes just those that stood when the given
// entry of its journal was written, at the given time: it takes back later ones,
// and makes again those that have been taken back since. It does all or nothing.
// None of the session's tasks may be running.
func (s *Store) Rewind(ctx context.Context, session string, entry int, at time.Time) (Restoration, error) {
	inUse, err := s.use()
	if err != nil {
		return Restoration{}, err
	}
	defer inUse.Close()
	var back, again []step
	var marks []func() error
	for _, id := range s.idsOf(session) {
		lock := flock.New(s.path("tasks", id, "alive"))
		if err := lock.Lock(); err != nil {
			return Restoration{}, err
		}
		defer lock.Close()
		t, err := s.loadTask(ctx, id)
		if err != nil {
			return Restoration{}, err
		}
		stood := func(s step) bool { return s.Entry <= entry && !s.undoneAt(at.UnixNano()) }
		undo := only(t.steps, func(s step) bool { return !s.undone() && !stood(s) })
		redo := only(t.steps, func(s step) bool { return s.undone() && stood(s) })
		back, again = append(back, undo...), append(again, redo...)
		marks = append(marks, func() error { return errors.Join(t.mark(lineUndone, undo), t.mark(lineRedone, redo)) })
	}
	history, left := split(inOrder(back))
	forward, lacking := splitSteps(only(inOrder(again), isAction))
	for name, changes := range opposite(forward) {
		history[name] = append(changes, history[name]...)
	}
	lacking = slices.DeleteFunc(lacking, func(l Left) bool { return slices.Contains(left, l) })
	done, err := s.restore(ctx, history, append(left, lacking...))
	for i, conflict := range done.Conflicts {
		if forward[conflict.Path] != nil && conflict.byLaterChange {
			done.Conflicts[i].Reason = "it has been changed since, where the task's change would go"
		}
	}
	if err != nil || len(done.Conflicts) > 0 {
		return done, err
	}
	s.setRefs(ctx, append(gitReversal(back), gitChanges(again)...), &done)
	for _, mark := range slices.Backward(marks) { // the earliest task is the first to redo
		err = errors.Join(err, mark())
	}
	return done, err
}

func inOrder(steps []step) []step {
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(a.Entry, b.Entry) })
	return steps
}

// TakenBack lists the files and refs whose changes by some of a session's actions have been
// taken back since the given time. It knows an action by its entry in the journal.
func (s *Store) TakenBack(session string, actions map[int]bool, since time.Time) (paths []string, err error) {
	return s.pathsOf(session, func(s step) bool { return actions[s.Entry] && s.undone() && !s.undoneAt(nanos(since)) })
}

// MadeAgain is [Store.TakenBack] for the changes that stood undone at the given time, and no longer do.
func (s *Store) MadeAgain(session string, actions map[int]bool, since time.Time) (paths []string, err error) {
	return s.pathsOf(session, func(s step) bool { return actions[s.Entry] && !s.undone() && s.undoneAt(nanos(since)) })
}

func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func (s *Store) pathsOf(session string, wanted func(step) bool) (paths []string, err error) {
	var steps []step
	for _, id := range s.idsOf(session) {
		t, err := s.readTask(id)
		if err != nil {
			return nil, err
		}
		for _, s := range only(t.steps, isAction) {
			if wanted(s) {
				s.Changes = slices.DeleteFunc(s.Changes, func(c change) bool { return slices.Contains(t.skipped, c.Path) })
				steps = append(steps, s)
			}
		}
	}
	history, _ := splitSteps(inOrder(steps))
	for _, name := range sortedKeys(history) {
		if c := history[name][0]; c.Before.Hash+c.After.Hash != "" {
			paths = append(paths, name)
		}
	}
	// Those nearest the top come first, so that a build's output does not hide them.
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, c := range netRefs(steps) {
		paths = append(paths, c.Path)
	}
	return paths, nil
}
