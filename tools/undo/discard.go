package undo

import (
	"errors"
	"os"
	"strings"
)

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

// idsOf lists the ids of a session's tasks, in no order.
func (s *Store) idsOf(session string) (ids []string) {
	for _, id := range names(s.path("tasks")) {
		if owner, _, _ := strings.Cut(id, "."); owner == session {
			ids = append(ids, id)
		}
	}
	return ids
}
