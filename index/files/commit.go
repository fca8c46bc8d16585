package files

import (
	"context"
	"io/fs"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/internal/git"
)

// Commit is a [Tree] that is read from git's objects, with no work tree.
type Commit struct {
	entries []Entry
	ids     map[string]string // of blobs, by path
	blobs   *git.Blobs
}

// NewCommit takes what [git.ListTree] found in a repository. The caller must close the result.
func NewCommit(repository string, listed []git.File) (*Commit, error) {
	if len(listed) > MaxFiles {
		return nil, tooManyFiles(repository)
	}
	t := &Commit{blobs: git.NewBlobs(repository), ids: make(map[string]string, len(listed))}
	for _, f := range listed {
		e := Entry{Path: f.Path, Stamp: xxhash.Sum64String(f.ID) | 1, Size: f.Size}
		switch {
		case f.IsLink:
			e.Skip = Symlink
		case f.Size < 0:
			e.Skip = Unreadable
		case f.Size > maxBytesOf(f.Path):
			e.Skip = TooLarge
		default:
			t.ids[f.Path] = f.ID
		}
		t.entries = append(t.entries, e)
	}
	t.entries = admit(t, t.entries, nil)
	return t, nil
}

// List implements [Tree].
func (t *Commit) List(ctx context.Context) ([]Entry, error) { return t.entries, ctx.Err() }

// Read implements [Tree].
func (t *Commit) Read(path string) ([]byte, error) {
	id, ok := t.ids[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return t.blobs.Read(id)
}

// Close ends the process that reads the objects.
func (t *Commit) Close() { t.blobs.Close() }
