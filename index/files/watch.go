package files

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// change is how much of a listing may no longer hold.
type change int

const (
	noChange    change = iota
	fileChange         // the same folders still count
	shapeChange        // other folders may count
)

// Watch keeps a folder's listing until the kernel reports a change. The kernel queues a change before the call that
// made it returns, and List reads that queue first, so a listing is never stale. It is safe for concurrent use.
type Watch struct {
	root    Folder
	notify  func(string)
	doubted atomic.Bool

	turn    chan struct{} // guards the rest
	ended   bool
	events  *events
	pending change
	entries []Entry
	linked  []Entry // can be written through a name in a folder that is not watched
	sources Marks
}

// Watch returns a watch on the folder, which the caller must close. notify is told if the folder cannot be watched.
func (f Folder) Watch(notify func(string)) *Watch {
	return &Watch{root: f, notify: notify, turn: make(chan struct{}, 1)}
}

// Doubt makes the next List look at the files, whatever the kernel says.
func (w *Watch) Doubt() { w.doubted.Store(true) }

// Close stops watching. After it, every List looks at the files.
func (w *Watch) Close() {
	w.turn <- struct{}{}
	w.end()
	<-w.turn
}

// List is the folder's, or the last one if nothing has changed. The caller must not alter it.
func (w *Watch) List(ctx context.Context) ([]Entry, error) {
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
		return w.root.List(ctx)
	}
	w.pending = max(w.pending, w.events.drain())
	if w.doubted.Swap(false) || !w.sources.Hold() || !w.root.Holds(w.linked) {
		w.pending = shapeChange
	}
	if w.pending == noChange {
		return w.entries, ctx.Err()
	}
	return w.refresh(ctx)
}

// refresh keeps a listing only if all that it rests on was watched before it
// began. One that finds more to watch is therefore made again.
func (w *Watch) refresh(ctx context.Context) (entries []Entry, err error) {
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
	if w.pending == fileChange && !slices.ContainsFunc(entries, func(e Entry) bool { return e.Skip == Indexable && e.Stamp == 0 }) {
		w.pending, w.entries, w.linked = noChange, entries, nil
		for _, e := range entries {
			if e.Stamp&linkedBit != 0 {
				w.linked = append(w.linked, e)
			}
		}
	}
	return entries, nil
}

func (w *Watch) giveUp(why error) {
	w.end()
	if !errors.Is(why, errors.ErrUnsupported) {
		w.notify("every query will check all files, as " + string(w.root) + " cannot be watched: " + why.Error())
	}
}

func (w *Watch) end() {
	if w.events != nil {
		w.events.close()
	}
	w.ended, w.events, w.entries, w.linked = true, nil, nil, nil
}
