package provider

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/disk"
)

// cacheFile holds what is known of a subject at this address with this key, neither of which it shows.
// It is empty if there is no home folder.
func (e endpoint) cacheFile(subject string) string {
	home, err := config.Home()
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{e.base.String(), e.key, subject}))
	return filepath.Join(home, "cache", "models", fmt.Sprintf("%x.json", sum[:12]))
}

// load gives the zero value for a file that is absent or damaged.
func load[T any](file string) (value T) {
	var read T
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &read) != nil {
		return value
	}
	return read
}

// save may fail, and then the server is asked again.
func (e endpoint) save(file string, value any) {
	if e.readOnly || file == "" {
		return
	}
	if data, err := json.Marshal(value); err == nil && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = disk.WriteAtomic(file, false, data)
	}
}
