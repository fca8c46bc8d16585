package undo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
)

// tasks lists the records, the last to act first, and completes those that a crash cut short.
func (s *Store) tasks(ctx context.Context) ([]*Task, error) {
	var tasks []*Task
	for _, id := range names(s.path("tasks")) {
		if info, err := os.Stat(s.path("tasks", id)); err != nil || !info.IsDir() {
			continue
		}
		t, err := s.peekTask(ctx, id)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	slices.SortFunc(tasks, func(a, b *Task) int {
		return cmp.Or(cmp.Compare(b.lastAction, a.lastAction), b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID))
	})
	return tasks, nil
}

// peekTask is loadTask for a caller without the lock. It leaves a running task as it is.
func (s *Store) peekTask(ctx context.Context, id string) (*Task, error) {
	lock, err := s.lockTask(id)
	if errors.Is(err, errRunning) {
		t, err := s.readTask(id)
		if err == nil {
			t.running = true
		}
		return t, err
	} else if err != nil {
		return nil, err
	}
	defer lock.Close()
	return s.loadTask(ctx, id)
}

// loadTask reads a task's record, and completes it if a crash cut it short. The caller holds the task's lock.
func (s *Store) loadTask(ctx context.Context, id string) (*Task, error) {
	t, err := s.readTask(id)
	if err != nil || t.open == nil {
		return t, err
	}
	alive, err := os.Stat(t.path("alive"))
	if err != nil {
		return nil, err
	}
	a := underWay{line: *t.open, died: alive.ModTime().UnixNano()}
	if a.before, err = readGob[tree](t.path(beforeFile)); err != nil { // one damaged record must not bar the others
		changes := unknownChange(a.Path, "the record of the last action is damaged")
		return t, t.append(line{Kind: lineEnd, Entry: a.Entry, Path: a.Path, Tests: a.Tests, Changes: changes})
	}
	if a.Path == "" && !a.Tests {
		a.repo, _ = readGob[repository](t.path(refsFile)) // without it, git's changes are not known
		a.claims = readClaims(&s.worktree, a.before, t.path(claimsFile))
	}
	end, _, err := t.outcome(ctx, a)
	if err != nil {
		return nil, err
	}
	return t, t.append(end)
}

// splitAtDeath sets apart the files that were written after the task died, which do not count as its changes.
// A deletion has no time, and always counts: bringing a file back loses nothing.
func splitAtDeath(changes []change, died int64) (earlier, later []change) {
	for _, c := range changes {
		if c.After.Stamp.Changed > died && (c.After.Kind != folder || c.Before.Hash == "") {
			c.Before = c.Before.without(unclaimed)
			later = append(later, c)
		} else {
			earlier = append(earlier, c)
		}
	}
	return earlier, later
}
