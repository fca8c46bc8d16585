package index

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"github.com/lode/lode/index/files"
)

// Watch lets the kernel tell which queries need no look at the files, until
// stop is called. Answers are as fresh as without it: the kernel queues a change
// before the call that made it returns, and each query reads that queue first.
// Between queries nothing runs, and no lock is held. Where the kernel cannot
// tell, every query looks as before.
func (ix *Index) Watch() (stop func()) {
	root, ok := ix.tree.(files.Folder)
	if !ok {
		return func() {}
	}
	ix.watching.Lock()
	defer ix.watching.Unlock()
	ix.watching.users++
	if ix.watching.users == 1 {
		ix.watching.current.Store(&watch{Watch: root.Watch(ix.notify)})
	}
	return sync.OnceFunc(func() {
		ix.watching.Lock()
		defer ix.watching.Unlock()
		ix.watching.users--
		if ix.watching.users == 0 {
			w := ix.watching.current.Swap(nil)
			w.Close()
			w.spare.end()
		}
	})
}

// watch is what an index keeps between queries while it is watched.
type watch struct {
	*files.Watch
	spare spare
}

// watching shares one watch among all who have asked for it.
type watching struct {
	sync.Mutex
	users   int
	current atomic.Pointer[watch]
}

// list is the tree's, or the last one if nothing has changed. The caller must not alter it.
func (ix *Index) list(ctx context.Context) ([]files.Entry, error) {
	if w := ix.watching.current.Load(); w != nil {
		return w.List(ctx)
	}
	if folder, ok := ix.tree.(files.Folder); ok {
		return files.Memo{Folder: folder, Path: ix.store.path(listingFile)}.List(ctx)
	}
	return ix.tree.List(ctx)
}

// doubtListing makes the next query look at the files, whatever the kernel says.
func (ix *Index) doubtListing() {
	if w := ix.watching.current.Load(); w != nil {
		w.Doubt()
	}
}

// spare is a snapshot that a watch keeps open for the next query, which saves
// mapping the index again. It holds no lock, and serves only while the index's
// files are the ones that it was opened from.
type spare struct {
	mu       sync.Mutex
	snapshot *Snapshot
	ended    bool
}

func (p *spare) open(ix *Index) (*Snapshot, error) {
	p.mu.Lock()
	s := p.snapshot
	p.snapshot = nil
	p.mu.Unlock()
	if s != nil && s.from.Hold() {
		s.spare = p
		return s, nil
	}
	s.Close()

	from := files.Marks{}
	from.Add(ix.store.path(manifestFile))
	stored, _ := os.ReadDir(ix.store.dir)
	for _, f := range stored {
		from.Add(ix.store.path(f.Name()))
	}
	s, err := ix.readStored()
	if err == nil {
		s.spare, s.from = p, from
	}
	return s, err
}

// adopt takes over what s has open, if there is room.
func (p *spare) adopt(s *Snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.spare = nil
	if p.snapshot == nil && !p.ended {
		kept := *s
		p.snapshot, s.segments = &kept, nil
	}
}

func (p *spare) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot.Close()
	p.snapshot, p.ended = nil, true
}
