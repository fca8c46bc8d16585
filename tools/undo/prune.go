package undo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Limits on what is kept.
const (
	maxTasks        = 50
	maxHistoryBytes = 1 << 30 // of the files that tasks changed; the newest task is kept whatever its size
	keepUnused      = 90 * 24 * time.Hour
	keepGone        = 24 * time.Hour
)

// prune drops old tasks, and contents that nothing refers to. While the store
// is in use it leaves that to the last user.
func (s *Store) prune() error {
	lock := flock.New(s.path("lock"))
	if unused, _ := lock.TryLock(); !unused {
		return nil
	}
	defer lock.Close()
	tasks, err := s.tasks(context.Background())
	if err != nil {
		return err
	}
	needed, kept, size := map[string]bool{}, 0, int64(0)
	for _, t := range tasks {
		dir := s.path("tasks", t.ID)
		if t.running {
			return nil
		}
		if !t.everChanged() || kept >= maxTasks || size > maxHistoryBytes {
			err = errors.Join(err, os.RemoveAll(dir))
			continue
		}
		kept++
		for _, name := range []string{beforeFile, refsFile, claimsFile} {
			os.Remove(filepath.Join(dir, name))
		}
		for _, step := range t.steps {
			for _, c := range step.Changes {
				for _, st := range []state{c.Before, c.After} {
					if st.Hash != "" && !needed[st.Hash] {
						needed[st.Hash], size = true, size+st.Size
					}
				}
			}
		}
	}
	latest, _ := readGob[tree](s.path("latest")) // without it, every file is saved again
	for _, st := range latest {
		needed[st.Hash] = true
	}
	return errors.Join(err, s.objects.prune(needed), pruneProjects(filepath.Dir(s.dir)))
}

// pruneProjects drops the records of projects that are gone, or long unused.
func pruneProjects(parent string) (err error) {
	for _, name := range names(parent) {
		dir := filepath.Join(parent, name)
		used, statErr := os.Stat(filepath.Join(dir, "root"))
		if statErr != nil || time.Since(used.ModTime()) < keepGone {
			continue
		}
		root, _ := os.ReadFile(filepath.Join(dir, "root"))
		if _, statErr := os.Stat(string(root)); !errors.Is(statErr, os.ErrNotExist) && time.Since(used.ModTime()) < keepUnused {
			continue
		}
		lock := flock.New(filepath.Join(dir, "lock"))
		if unused, _ := lock.TryLock(); unused {
			err = errors.Join(err, os.RemoveAll(dir), lock.Close())
		}
	}
	return err
}

// Discard removes all of the project's records, for a project that is itself thrown away.
func (s *Store) Discard() error { return os.RemoveAll(s.dir) }

// Forget removes the records of the session with this whole id, and the copies that only they need.
func (s *Store) Forget(session string) error {
	for _, id := range s.idsOf(session) {
		lock, err := s.lockTask(id)
		if err != nil {
			return err
		}
		if err := errors.Join(os.RemoveAll(s.path("tasks", id)), lock.Close()); err != nil {
			return err
		}
	}
	return s.prune()
}

// idsOf lists the ids of a session's tasks, the earliest first.
func (s *Store) idsOf(session string) (ids []string) {
	for _, id := range names(s.path("tasks")) {
		if owner, _, _ := strings.Cut(id, "."); owner == session {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return ids
}
