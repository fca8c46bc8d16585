// Package disk has the small helpers for files: comparing paths, and writing whole files.
package disk

import (
	"bytes"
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

// Overwrite has change alter the content of a file in place, and writes just the bytes that differ.
// What another process appends meanwhile stays, and so do its handle and its lock.
func Overwrite(path string, change func(content []byte)) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	content := bytes.Clone(old)
	if change(content); bytes.Equal(content, old) {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	for at := 0; at < len(content) && err == nil; at++ {
		start := at
		for at < len(content) && content[at] != old[at] {
			at++
		}
		if at > start {
			_, err = f.WriteAt(content[start:at], int64(start))
		}
	}
	return errors.Join(err, f.Sync(), f.Close())
}
