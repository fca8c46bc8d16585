package index

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/internal/git"
)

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
	files, err := git.ListTree(ctx, repository, c.Revision, c.Folder)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrBadRoot, c.Repository, err)
	}
	if len(files) > MaxFiles {
		return nil, tooManyFiles(repository)
	}
	t := &commitTree{blobs: git.NewBlobs(repository), ids: make(map[string]string, len(files))}
	for _, f := range files {
		e := entry{path: f.Path, stamp: xxhash.Sum64String(f.ID) | 1, size: f.Size}
		switch {
		case f.IsLink:
			e.skip = symlink
		case f.Size < 0:
			e.skip = unreadable
		case f.Size > MaxFileBytes:
			e.skip = tooLarge
		default:
			t.ids[f.Path] = f.ID
		}
		t.entries = append(t.entries, e)
	}
	t.entries = admit(t, t.entries, nil)
	return newIndex(t, repository, "commits:"+strings.Trim(c.Folder, "/"), opts)
}

// Close releases what an index of a commit reads with. For a folder it does nothing.
func (ix *Index) Close() {
	if t, ok := ix.tree.(*commitTree); ok {
		t.blobs.Close()
	}
}

type commitTree struct {
	entries []entry
	ids     map[string]string // of blobs, by path
	blobs   *git.Blobs
}

func (t *commitTree) list(ctx context.Context) ([]entry, error) { return t.entries, ctx.Err() }

func (t *commitTree) read(path string) ([]byte, error) {
	id, ok := t.ids[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return t.blobs.Read(id)
}
