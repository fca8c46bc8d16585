package undo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// FindUndone is [Store.Find] for the task that was undone last.
func (s *Store) FindUndone(ctx context.Context, name string) (t *Task, release func(), err error) {
	return s.findBy(ctx, name, func(tasks []*Task) (*Task, error) {
		if t := undoneLast(tasks); t != nil {
			return t, nil
		}
		return nil, fmt.Errorf("%w as undone for %s", ErrNoTask, cmp.Or(name, s.root))
	})
}

// Redo makes again what the task's last undo took back, merged with whatever has changed since. It loses neither side:
// lines that both changed get conflict markers, and a file that cannot be merged gets the task's version beside it.
func (t *Task) Redo(ctx context.Context) (Outcome, error) {
	unlock, err := t.reload(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	if !t.Undone {
		return Outcome{}, fmt.Errorf("task %s has not been undone", t.ID)
	}
	steps, w := t.shown(), &t.store.worktree
	forward, _ := splitSteps(only(steps, isAction))
	maps.DeleteFunc(forward, func(name string, _ []change) bool { return slices.Contains(t.skipped, quoted(name)) })
	history, clashes := opposite(forward), map[string]string{}
	done, err := w.restore(ctx, history, []Left{})
	for err == nil && len(done.Conflicts) > 0 {
		for _, c := range done.Conflicts {
			if _, tried := clashes[c.Path]; tried || forward[c.Path] == nil {
				return Outcome{Task: t, Restoration: done}, nil
			}
			delete(history, c.Path)
			both, how, err := w.keepBoth(ctx, forward[c.Path])
			if err != nil {
				return Outcome{}, fmt.Errorf("%s: %w", c.Path, err)
			}
			clashes[c.Path] = how
			maps.Copy(history, opposite(both))
		}
		done, err = w.restore(ctx, history, []Left{})
	}
	if err != nil {
		return Outcome{}, err
	}
	for _, name := range sortedKeys(clashes) {
		done.Left = append(done.Left, Left{Path: name, Kind: forward[name][0].verb(), Reason: clashes[name], Lost: true})
	}
	done.Files = slices.DeleteFunc(done.Files, func(f Restored) bool { return clashes[f.Path] != "" })
	w.setRefs(ctx, gitChanges(steps), &done)
	t.Undone = false
	return Outcome{Task: t, Restoration: done}, t.mark(lineRedone, steps)
}

// keepBoth gives the change to make in place of those of a path that is in conflict, and says what it does.
func (w *worktree) keepBoth(ctx context.Context, changes []change) (instead map[string][]change, how string, err error) {
	name, base, theirs := string(changes[0].Path), changes[0].Before, changes[len(changes)-1].After
	found, err := w.surveyPaths(ctx, name)
	if err != nil || theirs.Hash == "" {
		return nil, "it has been changed since the undo, and stays as it is", err
	}
	now := found[name]
	if texts, ok := w.texts(base, now, theirs); ok && now.Kind == file && now.Hash != "" && theirs.Kind == file {
		marked := now
		merged, _ := merge(texts[0], texts[1], texts[2])
		marked.Hash, err = w.put([]byte(merged))
		return map[string][]change{name: {{Path: quoted(name), Before: now, After: marked}}},
			"it has been changed in the same place since the undo, so both versions are in it, between conflict markers", err
	}
	taken := name // or the file that stands where a folder above it was
	for _, dir := range parents(name) {
		if kind := found[dir].Kind; kind != folder && kind != absent {
			taken = dir
		}
	}
	free := taken
	for there := (state{Kind: other}); there.Kind != absent && there.Gap != unreadable; there, _ = lstat(filepath.Join(w.root, free)) {
		free += ".redo"
	}
	beside := free + strings.TrimPrefix(name, taken)
	return map[string][]change{beside: {{Path: quoted(beside), After: theirs}}},
		"it has been changed since the undo, and cannot be merged, so the task's version is in " + beside, nil
}

// opposite gives the history that is taken back in order to make the changes of forward.
func opposite(forward map[string][]change) map[string][]change {
	history := map[string][]change{}
	for name, changes := range forward {
		for _, c := range slices.Backward(changes) {
			c.Before, c.After = c.After, c.Before
			history[name] = append(history[name], c)
		}
	}
	return history
}
