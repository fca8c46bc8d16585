package undo

import "os"

// Discard removes all of the project's records, for a project that is itself thrown away.
func (s *Store) Discard() error { return os.RemoveAll(s.dir) }
