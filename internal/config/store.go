package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/textfile"
)

// store is the path of a JSON file of names and values, which only its owner can read.
type store string

const storeVersion = 1

type storeContent struct {
	Version int               `json:"version"`
	Entries map[string]string `json:"entries"`
}

func (s store) read() (map[string]string, error) {
	raw, err := readText(string(s))
	if isAbsent(err) {
		return map[string]string{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	var content storeContent
	err = json.Unmarshal(raw, &content) // its message could quote a key, so it is not passed on
	if content.Version > storeVersion {
		return nil, fmt.Errorf("%s has the newer format %d, and this lode reads up to %d: upgrade lode", s, content.Version, storeVersion)
	} else if err != nil || content.Entries == nil {
		return nil, fmt.Errorf("%s is damaged: mend or delete it", s)
	}
	return content.Entries, nil
}

// set gives each name its value, or removes it if that is empty, and reports whether
// any had one. A crash or another process's change loses nothing.
func (s store) set(values map[string]string) (had bool, err error) {
	before, err := s.read()
	if err != nil {
		return false, err
	}
	unchanged := true
	for name, value := range values {
		unchanged = unchanged && before[name] == "" && value == ""
	}
	if unchanged {
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(string(s)), 0o700); err != nil {
		return false, fmt.Errorf("cannot write %s: %w (LODE_HOME names another folder)", s, err)
	}
	lock := flock.New(string(s)+".lock", flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return false, err
	}
	defer lock.Close()
	entries, err := s.read()
	if err != nil {
		return false, err
	}
	for name, value := range values {
		had = had || entries[name] != ""
		entries[name] = value
		if value == "" {
			delete(entries, name)
		}
	}
	return had, s.write(entries)
}

func (s store) write(entries map[string]string) error {
	raw, err := json.MarshalIndent(storeContent{storeVersion, entries}, "", "  ")
	if err != nil {
		return err
	}
	return disk.WriteAtomic(string(s), true, append(raw, '\n'))
}

// update is [store.set] on the file of that name in the user's folder.
func update(name string, values map[string]string) (path string, had bool, err error) {
	home, err := Home()
	if err != nil {
		return "", false, err
	}
	path = filepath.Join(home, name)
	had, err = store(path).set(values)
	return path, had, err
}

// maxFile is the size in bytes of the largest file that this package reads.
const maxFile = 1 << 20

var errNotRegular = errors.New("it is not a regular file")

// readText does not wait on a pipe. Its errors leave the path to the caller.
func readText(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	raw, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if len(raw) > maxFile {
		return nil, errors.New("it is larger than the limit of 1 MiB")
	}
	content, _, ok := textfile.Decode(raw)
	if !ok {
		return nil, errors.New("it is not text")
	}
	return content, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
