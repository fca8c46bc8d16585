package undo

import (
	"path/filepath"
	"slices"

	"github.com/lode/lode/tools/writes"
)

// Limits on what is noted and saved of ignored files in one command.
const (
	maxRescuedPaths = 50_000
	maxRescuedBytes = 256 << 20
)

// rescued follows the ignored files that a command writes. They are too many to save ahead of each command,
// so one is saved at the moment before it is removed or overwritten.
type rescued struct {
	w      *worktree
	before tree
	first  tree // each path as it was before the command's first call on it
	room   int64
}

// note precedes a call that may change name, which is now as given.
func (r *rescued) note(op writes.Op, name string, now state) {
	if first, noted := r.first[name]; noted {
		if first.Kind == folder && op == writes.Move {
			first.Gap = ignored
		}
		r.first[name] = first
		return
	}
	inDependencies := slices.ContainsFunc(append(parents(name), name), func(dir string) bool { return r.before[dir].Gap == derived })
	was, known := r.before.at(name)
	switch {
	case was.Hash != "" || inDependencies || r.full() || r.inNewFolder(name):
	case known && was.Kind == absent:
		r.first[name] = was // so that nothing is noted inside a new folder
	case !known || was.Ignored:
		r.first[name] = r.keep(name, now, op != writes.Move || now.Kind != folder)
	}
}

func (r *rescued) full() bool { return len(r.first) >= maxRescuedPaths }

// keep saves an ignored path that was just seen in a state, if it is wanted and there is room.
func (r *rescued) keep(name string, st state, wanted bool) state {
	switch st.Ignored = true; {
	case st.Kind == absent:
	case !wanted || st.Size > r.room:
		st.Gap = ignored
	case st.Kind != folder:
		if st = r.w.saveOne(name, st); st.Hash != "" {
			st.Time, r.room = st.Stamp.Modified, r.room-st.Size
		}
	}
	return st
}

func (r *rescued) inNewFolder(name string) bool {
	return slices.ContainsFunc(parents(name), func(dir string) bool {
		was, noted := r.first[dir]
		return noted && was.Kind == absent
	})
}

// changes are those of the noted paths that the surveys do not cover.
func (r *rescued) changes(after tree) map[string][]change {
	changes := map[string][]change{}
	for name, was := range r.first {
		now, known := after.at(name)
		if known && !was.Ignored {
			continue
		}
		if was.Kind == folder && r.full() { // not all that was in it has been noted
			was.Gap = ignored
		}
		if !known || now.Gap == ignored && now.Kind != folder {
			now, _ = lstat(filepath.Join(r.w.root, name))
			// What replaces a saved file is saved too, as undo keeps all that it removes.
			now = r.keep(name, now, was.Hash != "" && now.Kind != folder || was.Kind == folder)
		}
		if !was.same(now) {
			changes[name] = []change{{Path: quoted(name), Before: was, After: now}}
		}
	}
	return changes
}
