package plan

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/disk"
)

const (
	version   = 1
	minPrefix = 4 // so that a word of a task is not taken for an id
)

// Store holds the plans of one project. Each is a folder with plan.json, a
// Markdown file for each revision, and a lock that its one writer holds.
type Store struct{ dir, root string }

// Open returns the plans in dir that belong to the project at root.
func Open(dir, root string) (Store, error) {
	resolved, err := filepath.Abs(root)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return Store{}, refusef("%s is not a folder", root)
	}
	return Store{dir, resolved}, nil
}

func (s Store) path(id, name string) string { return filepath.Join(s.dir, id, name) }

func (s Store) revisionPath(id string, number int) string {
	return s.path(id, fmt.Sprintf("%d.md", number))
}

func (s Store) lockOf(id string) *flock.Flock { return flock.New(s.path(id, "lock")) }

func (s Store) ids(prefix string) (ids []string, err error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the plans: %w", err)
	}
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}

// List returns the project's plans, the latest first, and an error for each that cannot be read.
func (s Store) List() (plans []Plan, unread []error, err error) {
	ids, err := s.ids("")
	plans = []Plan{}
	for _, id := range ids {
		switch p, err := s.read(id); {
		case errors.Is(err, fs.ErrNotExist): // it is just being made
		case err != nil:
			unread = append(unread, err)
		case p.Root == s.root:
			plans = append(plans, s.observe(p))
		}
	}
	slices.SortFunc(plans, func(a, b Plan) int { return b.Updated.Compare(a.Updated) })
	return plans, unread, err
}

// Find returns the plan whose id begins with prefix, of at least four characters.
func (s Store) Find(prefix string) (Plan, error) {
	ids, err := s.ids(strings.ToLower(prefix))
	switch {
	case err != nil:
		return Plan{}, err
	case len(ids) == 0 || len(prefix) < minPrefix:
		return Plan{}, refusal{fmt.Errorf("there is no plan %.40q: `lode plan list` shows the ids, and %d characters of one are enough", prefix, minPrefix), ErrNotFound}
	case len(ids) > 1:
		return Plan{}, refusef("%q could be any of the plans %s: give more of the id", prefix, strings.Join(ids, ", "))
	}
	p, err := s.read(ids[0])
	if err == nil && p.Root != s.root {
		return Plan{}, refusef("plan %s is for %s: run this there, or pass that folder with -C", p.ID, p.Root)
	}
	return s.observe(p), err
}

func (s Store) read(id string) (p Plan, err error) {
	path := s.path(id, "plan.json")
	data, err := os.ReadFile(path)
	if err != nil {
		return Plan{}, fmt.Errorf("reading plan %s: %w", id, err)
	}
	switch err := json.Unmarshal(data, &p); {
	case p.Version > version:
		return Plan{}, fmt.Errorf("%s has format %d, and this lode reads up to %d: upgrade lode", path, p.Version, version)
	case err != nil || p.ID != id || !p.sound():
		return Plan{}, fmt.Errorf("%s is damaged: restore it, or delete its folder once you have what you want of the revisions there", path)
	}
	return p, nil
}

func (p Plan) sound() bool {
	if p.Version < 1 || p.Run != nil && (p.Run.Revision < 1 || p.Run.Revision > len(p.Revisions)) {
		return false
	}
	switch p.State {
	case Waiting:
		return len(p.Open()) > 0
	case Ready:
		return len(p.Revisions) > 0
	case Running, Stopped:
		return p.Current() != nil
	}
	return p.State == Drafting || p.State.Closed()
}

// observe sees a plan as stopped if the process that ran it is gone.
func (s Store) observe(p Plan) Plan {
	if p.State == Running {
		lock := s.lockOf(p.ID)
		defer lock.Close()
		if free, _ := lock.TryRLock(); free { // in doubt, it is running
			p.orphan()
		}
	}
	return p
}

func (p *Plan) orphan() {
	if p.State == Running {
		p.State, p.Current().State, p.Current().Reason = Stopped, Stopped, "lode was killed"
	}
}

// Show returns a plan with one revision: for 0, the one that a stopped run is of, or else the latest.
func (s Store) Show(prefix string, revision int) (Report, error) {
	p, err := s.Find(prefix)
	if err != nil {
		return Report{}, err
	}
	return s.report(p, revision)
}

func (s Store) report(p Plan, revision int) (Report, error) {
	switch last := len(p.Revisions); {
	case revision < 0 || revision > last:
		return Report{}, refusef("plan %s has no revision %d: it has %d", p.ID, revision, last)
	case last == 0:
		return Report{Plan: p}, nil
	case revision == 0 && p.Run != nil && (p.State == Running || p.State == Stopped || p.State.finished()):
		revision = p.Run.Revision
	case revision == 0:
		revision = last
	}
	path := s.revisionPath(p.ID, revision)
	data, err := os.ReadFile(path)
	if err == nil && checksum(data) != p.Revisions[revision-1].SHA256 {
		err = errors.New("it has changed since it was saved")
	}
	var d Document
	if err == nil {
		d, err = Parse(string(data))
	}
	if err != nil {
		return Report{}, fmt.Errorf("revision %d of plan %s is damaged (%w): `lode plan edit %[2]s --file %[4]s` saves a text as a new one", revision, p.ID, err, path)
	}
	return Report{p, revision, &d}, nil
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// held is an open plan that nobody else can change.
type held struct {
	Plan
	store Store
	lock  *flock.Flock
}

func (s Store) create(task string) (*held, error) {
	id := make([]byte, 4)
	rand.Read(id)
	p := Plan{Version: version, ID: hex.EncodeToString(id), Root: s.root, Task: task, State: Drafting, Revisions: []Revision{}}
	err := os.MkdirAll(s.dir, 0o700)
	if err == nil {
		err = os.Mkdir(s.path(p.ID, ""), 0o700)
	}
	h := &held{p, s, s.lockOf(p.ID)}
	if err == nil {
		err = h.lock.Lock()
	}
	if err != nil {
		return nil, fmt.Errorf("saving the plan: %w (LODE_HOME says where plans are kept)", err)
	}
	return h, nil
}

func (s Store) hold(prefix string) (*held, error) {
	h, err := s.holdAny(prefix)
	if err == nil && h.State.Closed() {
		h.release()
		return nil, refusef("%s", h.Advice())
	}
	return h, err
}

// holdAny takes a closed plan too.
func (s Store) holdAny(prefix string) (*held, error) {
	p, err := s.Find(prefix)
	if err != nil {
		return nil, err
	}
	h := &held{store: s, lock: s.lockOf(p.ID)}
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond) // outlasts an observer
	defer cancel()
	if locked, err := h.lock.TryLockContext(ctx, 20*time.Millisecond); !locked && ctx.Err() != nil {
		return nil, refusef("plan %s is in use by another lode: wait for that, or stop it", p.ID)
	} else if !locked {
		return nil, fmt.Errorf("locking plan %s: %w", p.ID, err)
	}
	if h.Plan, err = s.read(p.ID); err != nil {
		h.release()
		return nil, err
	}
	h.orphan()
	return h, nil
}

func (h *held) release() { h.lock.Close() }

func (h *held) save() error {
	h.Updated = time.Now().UTC()
	return h.write()
}

func (h *held) write() error {
	data, err := json.MarshalIndent(h.Plan, "", "  ")
	if err == nil {
		err = disk.WriteAtomic(h.store.path(h.ID, "plan.json"), true, data, []byte("\n"))
	}
	if err != nil {
		return fmt.Errorf("saving plan %s: %w", h.ID, err)
	}
	return nil
}
