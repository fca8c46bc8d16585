package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/parallel"
)

// ErrNoSession is matched by the error for an id that names no session, or several.
var ErrNoSession = errors.New("no such session")

const extension, archive = ".jsonl", "archived"

// Store is a folder of journals, which need not exist:
//
//	ID.jsonl           a journal
//	ID.inbox/          messages for its task, while one runs
//	ID.unsent          messages that a client has yet to send
//	ID.subagents/      the journals of its subagents, as ID.N.jsonl
//	archived/ID.jsonl  a journal that has been put away, beside its subagents
//	stats.cache        figures and titles from the journals
type Store string

// Saved is a session in a Store.
type Saved struct {
	ID       string `json:"id"`
	Path     string `json:"journal"`
	Archived bool   `json:"archived"`
}

// CachePath is a file for what has been worked out from the journals. It is removed when one is deleted or erased from.
func (s Store) CachePath() string { return filepath.Join(string(s), "stats.cache") }

func (s Saved) store() Store {
	if s.Archived {
		return Store(filepath.Dir(filepath.Dir(s.Path)))
	}
	return Store(filepath.Dir(s.Path))
}

// All names every session, archived or not, without reading any.
func (s Store) All() ([]Saved, error) {
	var all []Saved
	for _, dir := range []string{string(s), filepath.Join(string(s), archive)} {
		files, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading the journals: %w", err)
		}
		for _, file := range files {
			if id, ok := strings.CutSuffix(file.Name(), extension); ok && file.Type().IsRegular() {
				all = append(all, Saved{ID: id, Path: filepath.Join(dir, file.Name()), Archived: dir != string(s)})
			}
		}
	}
	return all, nil
}

// Find returns the one session whose id begins with prefix, or for PREFIX.N its subagent.
func (s Store) Find(prefix string) (Saved, error) {
	if parent, id, ok := strings.Cut(strings.TrimSpace(prefix), "."); ok && parent != "" {
		return s.findSubagent(parent, id)
	}
	all, err := s.All()
	if err != nil {
		return Saved{}, err
	}
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	all = slices.DeleteFunc(all, func(saved Saved) bool { return !strings.HasPrefix(saved.ID, prefix) })
	switch {
	case prefix == "":
		return Saved{}, fmt.Errorf("%w: the id is empty; `lode sessions` lists them", ErrNoSession)
	case len(all) == 0:
		return Saved{}, fmt.Errorf("%w: no id begins with %.40q; `lode sessions --all` lists them", ErrNoSession, prefix)
	case len(all) > 1:
		return Saved{}, fmt.Errorf("%w: %d ids begin with %q, such as %s and %s; give more of one", ErrNoSession, len(all), prefix, all[0].ID, all[1].ID)
	}
	return all[0], nil
}

// List sums up the sessions that are archived, or those that are not, the latest first.
// One that cannot be read is listed as [Damaged].
func (s Store) List(archived bool) ([]Overview, error) {
	all, err := s.All()
	all = slices.DeleteFunc(all, func(saved Saved) bool { return saved.Archived != archived })
	list := make([]Overview, len(all))
	parallel.Ranges(len(all), 64, func(start, end int) {
		for i := start; i < end; i++ {
			list[i] = all[i].Overview()
		}
	})
	slices.SortFunc(list, func(a, b Overview) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.ID, b.ID)) })
	return list, err
}

// InUse reports whether a process has the session open.
func (s Saved) InUse() bool { return isLocked(s.Path) }

// SetArchived puts a session that is not in use away, or brings it back.
func (s Store) SetArchived(saved Saved, archived bool) (Saved, error) {
	moved := Saved{ID: saved.ID, Path: filepath.Join(string(s), saved.ID+extension), Archived: archived}
	if archived {
		moved.Path = filepath.Join(string(s), archive, saved.ID+extension)
	}
	return moved, saved.whileLocked(func() error {
		if err := os.MkdirAll(filepath.Dir(moved.Path), 0o700); err != nil {
			return err
		}
		if err := moveSubagents(saved.Path, moved.Path); err != nil {
			return err
		}
		return os.Rename(saved.Path, moved.Path)
	})
}

// Delete removes a session that is not in use. Before that it calls
// dependents to remove what belongs to it elsewhere, and stops if that fails.
func (s Saved) Delete(dependents func() error) error {
	return s.whileLocked(func() error {
		if err := dependents(); err != nil {
			return err
		}
		if err := errors.Join(os.RemoveAll(subagentsOf(s.Path)), os.RemoveAll(s.UnsentPath()), os.RemoveAll(s.store().CachePath())); err != nil {
			return err
		}
		return os.Remove(s.Path)
	})
}

// UnsentPath is where a client keeps messages that are not in the journal yet. It stays put when the session is archived.
func (s Saved) UnsentPath() string { return filepath.Join(string(s.store()), s.ID+".unsent") }

func (s Saved) whileLocked(work func() error) error {
	file, err := openLocked(s.Path, 0)
	if err != nil {
		return err
	}
	if err = os.RemoveAll(inboxOf(s.Path)); err == nil { // what a killed process left
		err = work()
	}
	return errors.Join(err, closeLocked(file))
}
