package index

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// Watch lets the kernel tell which queries need no look at the files, until
// stop is called. Answers are as fresh as without it: the kernel queues a change
// before the call that made it returns, and each query reads that queue first.
// Between queries nothing runs, and no lock is held. Where the kernel cannot
// tell, every query looks as before.
func (ix *Index) Watch() (stop func()) {
	root, ok := ix.tree.(folder)
	if !ok {
		return func() {}
	}
	ix.watching.Lock()
	defer ix.watching.Unlock()
	if ix.watching.users++; ix.watching.users == 1 {
		ix.watching.current.Store(&watch{root: root, notify: ix.notify, turn: make(chan struct{}, 1)})
	}
	return sync.OnceFunc(func() {
		ix.watching.Lock()
		defer ix.watching.Unlock()
		if ix.watching.users--; ix.watching.users == 0 {
			w := ix.watching.current.Swap(nil)
			w.turn <- struct{}{}
			w.end()
			<-w.turn
			w.spare.end()
		}
	})
}

type watching struct {
	sync.Mutex
	users   int
	current atomic.Pointer[watch]
}

// list is the tree's, or the last one if nothing has changed. The caller must not alter it.
func (ix *Index) list(ctx context.Context) ([]entry, error) {
	if w := ix.watching.current.Load(); w != nil {
		return w.list(ctx)
	}
	return ix.tree.list(ctx)
}

// doubtListing makes the next query look at the files, whatever the kernel says.
func (ix *Index) doubtListing() {
	if w := ix.watching.current.Load(); w != nil {
		w.doubted.Store(true)
	}
}

// change is how much of a listing may no longer hold.
type change int

const (
	noChange    change = iota
	fileChange         // the same folders still count
	shapeChange        // other folders may count
)

// watch keeps a folder's listing for as long as it holds.
type watch struct {
	root    folder
	notify  func(string)
	doubted atomic.Bool
	spare   spare

	turn    chan struct{} // guards the rest
	ended   bool
	events  *events
	pending change
	entries []entry
	linked  []entry // can be written through a name in a folder that is not watched
	sources marks
}

func (w *watch) list(ctx context.Context) ([]entry, error) {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if w.events == nil && !w.ended {
		var err error
		if w.events, err = openEvents(); err != nil {
			w.giveUp(err)
		}
		w.pending = shapeChange
	}
	if w.ended {
		return w.root.list(ctx)
	}
	w.pending = max(w.pending, w.events.drain())
	if w.doubted.Swap(false) || !w.sources.hold() || !w.linksHold() {
		w.pending = shapeChange
	}
	if w.pending == noChange {
		return w.entries, ctx.Err()
	}
	return w.refresh(ctx)
}

// refresh keeps a listing only if all that it rests on was watched before it
// began. One that finds more to watch is therefore made again.
func (w *watch) refresh(ctx context.Context) (entries []entry, err error) {
	for attempt := 0; attempt == 0 || attempt == 1 && w.pending == shapeChange && !w.ended; attempt++ {
		l := &lister{root: string(w.root), trail: &trail{}}
		if entries, err = w.root.listWith(ctx, l); err != nil {
			return nil, err
		}
		if w.pending == shapeChange {
			switch covered, err := w.cover(ctx, l.trail, entries); {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case err != nil:
				w.giveUp(err)
			case covered:
				w.pending = fileChange
			}
		}
	}
	// A stamp that is too young to trust has to be taken again.
	if w.pending == fileChange && !slices.ContainsFunc(entries, func(e entry) bool { return e.skip == indexable && e.stamp == 0 }) {
		w.pending, w.entries, w.linked = noChange, entries, nil
		for _, e := range entries {
			if e.stamp&linkedBit != 0 {
				w.linked = append(w.linked, e)
			}
		}
	}
	return entries, nil
}

func (w *watch) linksHold() bool {
	if len(w.linked) == 0 {
		return true
	}
	now := make([]entry, len(w.linked))
	for i, e := range w.linked {
		now[i] = entry{path: e.path, size: unknownSize}
	}
	return w.root.stat(now) == nil && slices.Equal(now, w.linked)
}

func (w *watch) giveUp(why error) {
	if w.end(); !errors.Is(why, errors.ErrUnsupported) {
		w.notify("every query will check all files, as " + string(w.root) + " cannot be watched: " + why.Error())
	}
}

func (w *watch) end() {
	if w.events != nil {
		w.events.close()
	}
	w.ended, w.events, w.entries, w.linked = true, nil, nil, nil
}
