// Package disk has the small helpers for files: comparing paths, and writing whole files.
package disk

import (
	"errors"
	"os"
	"path/filepath"
)

// Below gives path relative to dir, and reports whether it is dir or lies in it. It follows no link.
func Below(dir, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// Within is Below for a caller that needs no path.
func Within(dir, path string) bool {
	_, ok := Below(dir, path)
	return ok
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, _ := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// WriteAtomic replaces the file at path in one step, so that no reader sees a part of it.
// Only its owner can read it. If durable, the content reaches the disk first.
func WriteAtomic(path string, durable bool, parts ...[]byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), "draft-*")
	if err != nil {
		return err
	}
	for _, part := range parts {
		if _, err = f.Write(part); err != nil {
			break
		}
	}
	if err == nil && durable {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
