package undo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// tasks lists the records, the last to act first, and completes those that a crash cut short.
func (s *Store) tasks(ctx context.Context) ([]*Task, error) {
	var tasks []*Task
	for _, id := range names(s.path("tasks")) {
		if info, err := os.Stat(s.path("tasks", id)); err != nil || !info.IsDir() {
			continue
		}
		t, alive, err := s.hold(ctx, id, unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			alive.Close()
		} else if errors.Is(err, unix.EWOULDBLOCK) {
			if t, err = s.readTask(id); err == nil {
				t.running = true
			}
		}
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

// hold locks a task's record, and completes it if a crash cut it short. Closing alive releases it.
func (s *Store) hold(ctx context.Context, id string, how int) (t *Task, alive *os.File, err error) {
	if alive, err = lock(s.path("tasks", id, "alive"), how); err != nil {
		return nil, nil, err
	}
	if t, err = s.readTask(id); err == nil && t.open != nil {
		err = s.settle(ctx, t, alive)
	}
	if err != nil {
		alive.Close()
		return nil, nil, err
	}
	return t, alive, nil
}

func (s *Store) settle(ctx context.Context, t *Task, alive *os.File) error {
	info, err := alive.Stat()
	if err != nil {
		return err
	}
	changes, err := s.salvage(ctx, t, info.ModTime().UnixNano())
	if err != nil {
		return err
	}
	return t.append(line{Kind: lineEnd, Entry: t.open.Entry, Changes: changes, Path: t.open.Path, Tests: t.open.Tests})
}

// salvage works out what the action that was under way did until the task
// died. A file that was written later is not laid to its charge. A deletion has
// no time, and is: bringing a file back loses nothing.
func (s *Store) salvage(ctx context.Context, t *Task, died int64) ([]change, error) {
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
func (s *Store) surveyAfter(ctx context.Context, before tree, only string) (tree, error) {
	if only != "" {
		return s.surveyPath(ctx, only)
	}
	saved := make(map[string]bool, len(before))
	for name, st := range before {
		if st.Hash != "" {
			saved[name] = true
		}
	}
	return s.survey(ctx, before, saved)
}
