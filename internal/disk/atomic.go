package disk

import (
	"errors"
	"os"
	"path/filepath"
)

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
