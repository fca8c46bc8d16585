package undo

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

func (s *Store) apply(plan []change) error {
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, c := range plan {
		if c.Before.Kind == folder && c.Before.Mode&0o700 != 0o700 {
			err = errors.Join(err, root.Chmod(string(c.Path), c.Before.fileMode()|0o700))
		}
	}
	for _, c := range slices.Backward(plan) {
		if c.Before.Kind != absent && (c.After.Kind == absent || (c.Before.Kind == folder) != (c.After.Kind == folder)) {
			err = errors.Join(err, root.Remove(string(c.Path)))
		}
	}
	for _, c := range plan {
		if c.After.Kind == folder {
			err = errors.Join(err, root.MkdirAll(string(c.Path), 0o700))
		} else if c.After.Kind != absent {
			err = errors.Join(err, s.place(root, string(c.Path), c.After))
		}
	}
	for _, c := range slices.Backward(plan) {
		if c.After.Kind == folder {
			err = errors.Join(err, root.Chmod(string(c.Path), c.After.fileMode()))
		}
	}
	return err
}

// place puts a saved file or link at name in one step. Its time is the
// present, so that build tools see that it changed.
func (s *Store) place(root *os.Root, name string, st state) error {
	content, err := s.content(st)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	draft := path.Join(path.Dir(name), ".lode-"+rand.Text())
	if st.Kind == link {
		err = root.Symlink(string(content), draft)
	} else if err = root.WriteFile(draft, content, 0o600); err == nil {
		var owner unix.Stat_t
		if unix.Lstat(filepath.Join(s.root, name), &owner) == nil || unix.Lstat(filepath.Join(s.root, path.Dir(name)), &owner) == nil {
			_ = root.Lchown(draft, int(owner.Uid), int(owner.Gid)) // only root may give a file away
		}
		err = root.Chmod(draft, st.fileMode())
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft) // the first error is the one to report
	}
	return err
}
