package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/disk"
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
	err = json.Unmarshal(raw, &content) // its words could quote a key
	if content.Version > storeVersion {
		return nil, fmt.Errorf("%s has the newer format %d, and this lode reads up to %d: upgrade lode", s, content.Version, storeVersion)
	} else if err != nil || content.Entries == nil {
		return nil, fmt.Errorf("%s is damaged: mend or delete it", s)
	}
	return content.Entries, nil
}

// set gives name a value, or removes it if value is empty, and reports whether
// it had one. A crash or another process's change loses nothing.
func (s store) set(name, value string) (had bool, err error) {
	return s.setAll(map[string]string{name: value})
}

// setAll is set for several names at once.
func (s store) setAll(values map[string]string) (had bool, err error) {
	before, err := s.read()
	if err != nil {
		return false, err
	}
	needless := true
	for name, value := range values {
		needless = needless && before[name] == "" && value == ""
	}
	if needless {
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
		if entries[name] = value; value == "" {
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

func homeStore(name string) (store, error) {
	home, err := Home()
	return store(filepath.Join(home, name)), err
}
