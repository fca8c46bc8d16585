// Package errkind marks an error as being of a kind, without changing its text.
package errkind

type marked struct {
	error
	kind error
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// Mark returns err so that errors.Is also finds kind in it.
func Mark(kind, err error) error { return marked{err, kind} }
