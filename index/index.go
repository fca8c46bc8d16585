// Package index keeps a searchable copy of a folder or a commit up to date:
// which files there are, their chunks, the postings of their terms, and their
// vectors. It holds no source text, and all of it can be rebuilt.
//
// Its names may change in any release.
package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/parallel"
)

// Options adjust an Index. The zero value gives BM25 only, in silence.
type Options struct {
	// Dir is the folder that indexes are kept in. By default that is
	// LODE_INDEX_DIR, or lode/index in the user's cache folder.
	Dir string
	// Embedder is called when vectors are first needed, and again after it failed.
	Embedder func(context.Context) (embed.Embedder, error)
	// Force allows the home folder and / to be indexed.
	Force bool
	// Notify gets one line for each thing that the user should know.
	Notify func(string)
	// Progress follows long work, from several goroutines.
	Progress func(what string, done, total int64)
}

// Index is safe for concurrent use, by several processes too. Unless it is
// watched, it holds no file open between calls.
type Index struct {
	tree  files.Tree
	store store
	opts  Options

	mu       sync.Mutex
	embedder embed.Embedder
	said     sync.Map
	watching watching
}

// ErrBadRoot is wrapped by the error for a folder that cannot or should not be indexed.
var ErrBadRoot = files.ErrBadRoot

// ErrWholeHome is wrapped, beside ErrBadRoot, by the error for a folder that only Options.Force would let be indexed.
var ErrWholeHome = errors.New("that is a whole home folder or more, not a project")

// Open returns the index of the folder root. It does no work until Update.
func Open(root string, opts Options) (*Index, error) {
	resolved, err := filepath.Abs(root)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w %s: no such folder", ErrBadRoot, root)
	} else if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrBadRoot, root, err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%w %s: it is not a folder", ErrBadRoot, root)
	}
	if !opts.Force && holdsHome(resolved) {
		return nil, fmt.Errorf("%w %s: %w; go into a project, or insist with --force", ErrBadRoot, resolved, ErrWholeHome)
	}
	return newIndex(files.Folder(resolved), resolved, "", opts)
}

// Commit names a folder of a commit.
type Commit struct {
	Repository string // a clone or a bare repository
	Revision   string
	Folder     string // "" for the whole tree
}

// OpenCommit returns an index of a commit, read without a work tree; the
// caller must close it. The commits of a repository share their place on disk,
// so going from one to the next indexes only the difference.
func OpenCommit(ctx context.Context, c Commit, opts Options) (*Index, error) {
	repository, err := filepath.Abs(c.Repository)
	if err != nil {
		return nil, err
	}
	listed, err := git.ListTree(ctx, repository, c.Revision, c.Folder)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrBadRoot, c.Repository, err)
	}
	t, err := files.NewCommit(repository, listed)
	if err != nil {
		return nil, err
	}
	return newIndex(t, repository, "commits:"+strings.Trim(c.Folder, "/"), opts)
}

// Close releases what an index of a commit reads with. For a folder it does nothing.
func (ix *Index) Close() {
	if t, ok := ix.tree.(*files.Commit); ok {
		t.Close()
	}
}

func holdsHome(root string) bool {
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	return root == "/" || root == home || root == "/home" || root == "/Users"
}

func newIndex(t files.Tree, root, variant string, opts Options) (*Index, error) {
	s, err := newStore(opts.Dir, root, variant)
	if err != nil {
		return nil, err
	}
	if opts.Progress == nil {
		opts.Progress = func(string, int64, int64) {}
	}
	return &Index{tree: t, store: s, opts: opts}, nil
}

// Update brings the index in line with the files and returns a view of it,
// which the caller must close. If nothing changed, it takes no lock.
func (ix *Index) Update(ctx context.Context) (*Snapshot, error) {
	snapshot, _, err := ix.update(ctx, func(context.Context, *Snapshot) {})
	return snapshot, err
}

// Use is Update, then use. As the files have mostly not changed, it starts use
// on the stored index while it still looks at them. If they have, that call is
// cancelled and use is called again; only the last call counts.
func (ix *Index) Use(ctx context.Context, use func(context.Context, *Snapshot) error) error {
	var early error
	snapshot, answered, err := ix.update(ctx, func(ctx context.Context, s *Snapshot) { early = use(ctx, s) })
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if answered {
		return early
	}
	return use(ctx, snapshot)
}

func (ix *Index) update(ctx context.Context, meanwhile func(context.Context, *Snapshot)) (s *Snapshot, answered bool, err error) {
	speculative, cancel := context.WithCancel(ctx)
	defer cancel()
	opened := make(chan *Snapshot, 1)
	source, speculated := files.Marks{}, false
	source.Add(ix.store.path(manifestFile))
	var working parallel.Group
	working.Go(func() {
		defer close(opened)          // a panic must not leave the listing waiting
		stored, _ := ix.openStored() // a failure is looked into under the lock
		opened <- stored
		if stored != nil && stored.latestHold() {
			speculated = true
			meanwhile(speculative, stored)
		}
	})
	entries, err := ix.list(ctx)
	stored := <-opened
	if err == nil && stored != nil && stored.manifest.stale(entries) == 0 {
		working.Wait()
		return stored, speculated, nil
	}
	cancel()
	working.Wait()
	stored.Close()
	if err != nil {
		return nil, false, err
	}
	s, err = ix.write(ctx, entries, false, func() (*Snapshot, error) {
		if stored != nil && source.Hold() {
			return stored, nil
		}
		return ix.openStored()
	})
	return s, false, err
}

// latestHold looks at the few files that were indexed last. They are the likeliest to have been edited again, and then
// it is no use to start on this snapshot.
func (s *Snapshot) latestHold() bool {
	const few = 64
	folder, ok := s.index.tree.(files.Folder)
	if !ok || len(s.segments) == 0 || len(s.segments[len(s.segments)-1].files) > few {
		return true
	}
	var latest []files.Entry
	for _, number := range s.segments[len(s.segments)-1].files {
		latest = append(latest, s.Files[number].record.Entry)
	}
	return folder.Holds(latest)
}

// Rebuild is Update from nothing.
func (ix *Index) Rebuild(ctx context.Context) (*Snapshot, error) {
	entries, err := ix.list(ctx)
	if err != nil {
		return nil, err
	}
	return ix.write(ctx, entries, true, ix.openStored)
}

// write adds segments, commits by replacing the manifest, and only then
// deletes what is no longer named. Stopped anywhere, it leaves the old state or the new.
func (ix *Index) write(ctx context.Context, entries []files.Entry, afresh bool, openStored func() (*Snapshot, error)) (*Snapshot, error) {
	unlock, waited, err := ix.store.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	const manyFiles = 1000
	if waited || len(entries) > manyFiles && !ix.store.has(manifestFile) { // now there is a folder to keep the listing in
		if entries, err = ix.list(ctx); err != nil {
			return nil, err
		}
	}
	old := &manifest{}
	if stored, err := openStored(); err == nil {
		old = stored.manifest
		stored.Close()
	} else if !errors.Is(err, errNoIndex) {
		ix.notify("rebuilding the index: " + err.Error())
	}
	base := old
	if afresh || len(old.records) == 0 {
		base = &manifest{}
	}
	if len(base.records) == 0 || !ix.store.writtenToday() {
		ix.store.pruneOthers()
	}
	next, indexed, err := ix.advance(ctx, base, entries)
	if err == nil {
		err = ix.store.commit(next)
	}
	if err != nil {
		ix.store.sweep(old)
		return nil, err
	}
	ix.store.sweep(next)
	snapshot, err := ix.open(next)
	if err != nil {
		return nil, err
	}
	snapshot.indexed = indexed
	return snapshot, nil
}

func (ix *Index) openStored() (*Snapshot, error) {
	if w := ix.watching.current.Load(); w != nil {
		return w.spare.open(ix)
	}
	return ix.readStored()
}

func (ix *Index) readStored() (*Snapshot, error) {
	m, err := ix.store.manifest()
	if err != nil {
		return nil, err
	}
	return ix.open(m)
}

// notify says each thing once.
func (ix *Index) notify(message string) {
	if _, said := ix.said.LoadOrStore(message, true); !said && ix.opts.Notify != nil {
		ix.opts.Notify(message)
	}
}
