package undo

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Discard removes all of the project's records, for a project that is itself thrown away.
func (s *Store) Discard() error { return os.RemoveAll(s.dir) }

// Forget removes the records of the session with this whole id, and the copies that only they need.
func (s *Store) Forget(session string) error {
	for _, id := range s.idsOf(session) {
		alive, err := lock(s.path("tasks", id, "alive"), unix.LOCK_EX|unix.LOCK_NB)
		if errors.Is(err, unix.EWOULDBLOCK) {
			return fmt.Errorf("task %s is still running: stop it first", id)
		} else if err != nil {
			return err
		}
		if err := errors.Join(os.RemoveAll(s.path("tasks", id)), alive.Close()); err != nil {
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
