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
	changes, err := s.recoverChanges(ctx, t, alive.ModTime().UnixNano())
	if err != nil {
		return nil, err
	}
	return t, t.append(line{Kind: lineEnd, Entry: t.open.Entry, Changes: changes, Path: t.open.Path, Tests: t.open.Tests})
}

// recoverChanges works out what the action that was under way did until the task
// died. A file that was written later does not count as its change. A deletion has
// no time, and always counts: bringing a file back loses nothing.
func (s *Store) recoverChanges(ctx context.Context, t *Task, died int64) ([]change, error) {
	before, err := readTree(t.path("before"))
	if err != nil { // one damaged record must not bar the others
		return []change{{Path: ".", Before: state{Kind: other, Gap: "the record of the last action is damaged"}}}, nil
	}
	after, err := s.surveyAfter(ctx, before, string(t.open.Path))
	if err != nil {
		return nil, err
	}
	changes := compare(before, after, t.open.Time)
	for i, c := range changes {
		if c.After.Stamp.Changed > died && (c.After.Kind != folder || c.Before.Hash == "") {
			changes[i].Before = c.Before.without(unclaimed)
		}
	}
	return changes, nil
}

// surveyAfter covers all that before did, even what has since become ignored.
func (w *worktree) surveyAfter(ctx context.Context, before tree, only string) (tree, error) {
	if only != "" {
		return w.surveyPath(ctx, only)
	}
	saved := make(map[string]bool, len(before))
	for name, st := range before {
		if st.Hash != "" {
			saved[name] = true
		}
	}
	return w.survey(ctx, before, saved)
}
