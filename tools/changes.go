package tools

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"
)

// maxHeld is how many bytes of the project's text are kept in memory to tell
// what commands change. Beyond that, a file's size and time stand in for it.
const maxHeld = 32 << 20

// Change is the net change to one file.
type Change struct {
	Path string `json:"path"`
	Kind string `json:"kind"` // created, modified or deleted
	// Added and Removed count lines. Both are 0 for a file that a command
	// changed if it is binary, or the project too large to hold.
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

type change struct{ before, after fileState }

type fileState struct {
	exists bool
	held   bool // text is its content
	text   string

	size    int64
	modTime time.Time
}

func (s fileState) known() bool { return s.held || !s.exists }

func (s fileState) equal(other fileState) bool {
	if s.known() && other.known() {
		return s.exists == other.exists && s.text == other.text
	}
	return s.exists == other.exists && s.size == other.size && s.modTime.Equal(other.modTime)
}

// Changes lists what the tools have changed so far, by path.
func (w *Workspace) Changes() []Change {
	changes := []Change{}
	for _, path := range slices.Sorted(maps.Keys(w.changed)) {
		before, after := w.changed[path].before, w.changed[path].after
		if before.equal(after) {
			continue
		}
		c := Change{Path: path, Kind: "modified"}
		if !before.exists {
			c.Kind = "created"
		} else if !after.exists {
			c.Kind = "deleted"
		}
		if before.known() && after.known() {
			for _, edit := range udiff.Lines(before.text, after.text) {
				c.Added += len(splitLines(edit.New))
				c.Removed += len(splitLines(before.text[edit.Start:edit.End]))
			}
		}
		changes = append(changes, c)
	}
	return changes
}

func (w *Workspace) record(path string, before, after fileState) {
	if earlier, ok := w.changed[path]; ok {
		before = earlier.before
	}
	w.changed[path] = change{before, after}
}

// watch records what changes in the project while run does, even if it is interrupted.
func (w *Workspace) watch(ctx context.Context, run func() error) error {
	if err := w.survey(ctx); err != nil {
		return err
	}
	before := w.tree
	runErr := run()
	if err := w.survey(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	for path, state := range w.tree {
		if !state.equal(before[path]) {
			w.record(path, before[path], state)
		}
	}
	for path, state := range before {
		if !w.tree[path].exists && !exists(w.dir+"/"+path) { // otherwise it only became ignored
			w.record(path, state, fileState{})
		}
	}
	return runErr
}

// survey brings w.tree up to date, reading only what may have changed.
func (w *Workspace) survey(ctx context.Context) error {
	paths, err := w.config.Index.Paths(ctx)
	if err != nil {
		return err
	}
	tree, room := make(map[string]fileState, len(paths)), int64(maxHeld)
	for _, path := range paths {
		info, err := w.root.Lstat(path)
		if err != nil {
			continue
		}
		state := fileState{exists: true, size: info.Size(), modTime: info.ModTime()}
		last := w.tree[path]
		// A clock's tick can hide a second write that closely follows the first.
		settled := state.modTime.Before(w.surveyed.Add(-2 * time.Second))
		if settled && last.exists && last.size == state.size && last.modTime.Equal(state.modTime) {
			state = last
		} else if state.size <= room {
			f, err := w.load(path)
			state.held, state.text = err == nil, f.text
		}
		room -= int64(len(state.text))
		tree[path] = state
	}
	w.tree, w.surveyed = tree, time.Now()
	return nil
}
