package input

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/secret"
)

const (
	historyVersion  = 1
	maxEntries      = 1000
	maxEntryBytes   = 32 << 10
	maxHistoryBytes = 512 << 10
	lockWait        = 250 * time.Millisecond
)

// History is what was sent in one project, by any process. The zero value
// keeps it in memory alone. It is not safe for concurrent use.
type History struct {
	path   string
	own    []string // sent by this process, newest first, with those that are not saved
	warned bool
}

type historyFile struct {
	Version int      `json:"version"`
	Entries []string `json:"entries"` // newest first
}

// OpenHistory keeps a project's history under home, the user's data folder.
// Nothing is read until it is needed. What seems to hold a secret is not saved.
func OpenHistory(home, project string) *History {
	if abs, err := filepath.Abs(project); err == nil {
		project = abs
	}
	if resolved, err := filepath.EvalSymlinks(project); err == nil {
		project = resolved
	}
	sum := sha256.Sum256([]byte(project))
	return &History{path: filepath.Join(home, "history", fmt.Sprintf("%x.json", sum[:8]))}
}

// list has this process's entries first, so that Up gives what was last sent here.
func (h *History) list() []string {
	saved, _ := h.read() // add reports what is wrong with the file
	return distinct(slices.Concat(h.own, saved))
}

func distinct(entries []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(entries, func(entry string) bool {
		was := seen[entry]
		seen[entry] = true
		return was
	})
}

// add returns only the first failure, as each message would meet it again.
func (h *History) add(text string) error {
	if h == nil {
		return nil
	}
	h.own = slices.Insert(h.own[:min(len(h.own), maxEntries-1)], 0, text)
	if h.path == "" || len(text) > maxEntryBytes || text == "" || text[0] == ' ' || len(secret.NewFinder().Find(text)) > 0 {
		return nil
	}
	if err := h.save(text); err != nil && !h.warned {
		h.warned = true
		return fmt.Errorf("history is not being saved: %w", err)
	}
	return nil
}

// read takes a damaged file for an empty one.
func (h *History) read() ([]string, error) {
	if h.path == "" {
		return nil, nil
	}
	raw, err := os.ReadFile(h.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var file historyFile
	if _ = json.Unmarshal(raw, &file); file.Version > historyVersion {
		return nil, fmt.Errorf("%s has the newer format %d, and this lode reads up to %d: upgrade lode", h.path, file.Version, historyVersion)
	}
	return file.Entries, nil
}

func (h *History) save(text string) error {
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(h.path + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", h.path, err)
	}
	defer lock.Close()
	entries, err := h.read()
	if err != nil {
		return err
	}
	entries = distinct(slices.Insert(entries, 0, text))
	size := 0
	for i, entry := range entries {
		if size += len(entry); size > maxHistoryBytes || i == maxEntries {
			entries = entries[:i]
			break
		}
	}
	raw, _ := json.Marshal(historyFile{historyVersion, entries}) // strings and a number
	return disk.WriteAtomic(h.path, false, raw)
}
