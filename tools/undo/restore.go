package undo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Restoration is what became of the files. If there are Conflicts, nothing did.
type Restoration struct {
	Files     []Restored `json:"files"`
	Left      []Left     `json:"left"`
	Conflicts []Conflict `json:"conflicts"`
}

// Lost reports whether something that the task removed or replaced is not back.
func (r Restoration) Lost() bool {
	return slices.ContainsFunc(r.Left, func(l Left) bool { return l.Lost })
}

// Outcome is what an undo or a redo did.
type Outcome struct {
	*Task
	Restoration
	// Redo is a command for the project's folder that brings back what was undone.
	Redo string    `json:"redo,omitempty"`
	Head *HeadMove `json:"head_moved,omitempty"`
}

// HeadMove is where git's HEAD was at a task's first action, and where it is after the undo.
type HeadMove struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Restored is a path that was put back.
type Restored struct {
	Path string `json:"path"`
	// Action is restored, removed, or merged if someone else's change was kept.
	Action   string `json:"action"`
	Category string `json:"category,omitempty"` // as in a [Change]
}

// Conflict is a path that cannot be put back without loss.
type Conflict struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`

	byLaterChange bool // of the path itself
}

// Undo takes back the task's changes: all that are covered, or none. If it is
// cut short, calling it again finishes the work.
func (t *Task) Undo(ctx context.Context) (Outcome, error) { return t.undo(ctx, false) }

// UndoSkippingConflicts is [Task.Undo] that leaves each path with a conflict as
// it is, and lists it as Left. The task then counts as undone.
func (t *Task) UndoSkippingConflicts(ctx context.Context) (Outcome, error) { return t.undo(ctx, true) }

// reload takes the task's record for the caller alone, and reads it anew.
func (t *Task) reload(ctx context.Context) (unlock func(), err error) {
	lock, err := t.store.lockTask(t.ID)
	if err != nil {
		return nil, err
	}
	now, err := t.store.loadTask(ctx, t.ID)
	if err != nil {
		lock.Close()
		return nil, err
	}
	*t = *now
	return func() { lock.Close() }, nil
}

func (t *Task) undo(ctx context.Context, skipConflicts bool) (Outcome, error) {
	unlock, err := t.reload(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	if t.Undone {
		return Outcome{}, fmt.Errorf("task %s has already been undone", t.ID)
	}
	steps := t.applied()
	history, left := split(steps)
	done, err := t.store.restore(ctx, history, left)
	var skipped []quoted
	for skipConflicts && err == nil && len(done.Conflicts) > 0 { // a path that stays may be in the way of another
		for _, c := range done.Conflicts {
			left = append(left, Left{Path: c.Path, Kind: history[c.Path][0].verb(), Reason: c.Reason})
			skipped = append(skipped, quoted(c.Path))
			delete(history, c.Path)
		}
		done, err = t.store.restore(ctx, history, left)
	}
	out := Outcome{Task: t, Restoration: done}
	if err != nil || len(out.Conflicts) > 0 {
		return out, err
	}
	t.store.setRefs(ctx, gitReversal(steps), &out.Restoration)
	if t.Undone = true; len(out.Files) > 0 {
		out.Redo = "lode redo " + t.ID
	}
	if now := t.store.repository(ctx, false).position(); t.head != "" && now != "" && now != t.head {
		out.Head = &HeadMove{t.head, now}
	}
	return out, t.mark(lineUndone, steps, skipped...)
}

// restore takes history back, unless there are conflicts.
func (w *worktree) restore(ctx context.Context, history map[string][]change, left []Left) (Restoration, error) {
	out := Restoration{Files: []Restored{}, Left: left}
	plan, conflicts, err := w.plan(ctx, history)
	out.Conflicts = slices.DeleteFunc(conflicts, func(c Conflict) bool {
		changes := history[c.Path]
		if incidental(changes) {
			out.Left = append(out.Left, Left{Path: c.Path, Kind: changes[0].verb(), Reason: string(ignored) + ", and " + c.Reason, under: changes[0].Under})
		}
		return incidental(changes)
	})
	if out.Left = byFolder(out.Left); err != nil || len(out.Conflicts) > 0 {
		return out, err
	}
	if err := w.flush(); err != nil { // what is about to be removed
		return out, err
	}
	if err := w.apply(plan); err != nil {
		return out, fmt.Errorf("not all files are restored: %w. Mend that, and run it again", err)
	}
	listed := map[string]bool{}
	for _, c := range plan {
		done := Restored{Path: c.label(), Action: "restored"}
		if c.After.Kind == absent {
			done.Action = "removed"
		} else if !c.After.same(history[string(c.Path)][0].Before) {
			done.Action = "merged"
		}
		if changes := history[string(c.Path)]; changes[0].Under != "" && changes[0].Under != c.Path && incidental(changes) {
			done = Restored{string(changes[0].Under) + "/", "restored", CategoryFolder}
		}
		if !listed[done.Path] {
			out.Files, listed[done.Path] = append(out.Files, done), true
		}
	}
	return out, nil
}

// plan lists the changes, from what is there now, that take history back. They are in order of path.
func (w *worktree) plan(ctx context.Context, history map[string][]change) ([]change, []Conflict, error) {
	conflicts, want := []Conflict{}, tree{}
	now, err := w.surveyPaths(ctx, sortedKeys(history)...)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range sortedKeys(history) {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		st, conflict := now[name], (*Conflict)(nil)
		if st.same(history[name][0].Before) {
			continue
		}
		for _, c := range slices.Backward(history[name]) {
			if st, conflict, err = w.reverse(c, st); err != nil {
				return nil, nil, err
			} else if conflict != nil {
				conflict.Path = name
				conflicts, st = append(conflicts, *conflict), now[name]
				break
			}
		}
		if !st.same(now[name]) {
			want[name] = st
		}
	}
	var plan []change
	for _, name := range slices.Backward(sortedKeys(want)) { // a folder after what is in it
		c := change{Path: quoted(name), Before: now[name], After: want[name]}
		inUse := c.Before.Kind == folder && c.After.Kind != folder && slices.ContainsFunc(names(filepath.Join(w.root, name)), func(child string) bool {
			st, planned := want[name+"/"+child]
			return !planned || st.Kind != absent
		})
		if inUse && c.After.Kind == absent {
			delete(want, name)
		} else if inUse {
			conflicts = append(conflicts, Conflict{Path: name, Reason: "it is now a folder with other files in it"})
		} else if why := w.obstacle(c, now, want); why != "" {
			conflicts = append(conflicts, Conflict{Path: name, Reason: why})
		} else {
			plan = append(plan, c)
		}
	}
	slices.Reverse(plan)
	return plan, conflicts, nil
}

// obstacle says why a planned change would fail, or "".
func (w *worktree) obstacle(c change, now, want tree) string {
	if _, err := w.content(c.After); err != nil {
		return err.Error()
	}
	for _, dir := range append(parents(string(c.Path)), ".") {
		if st, planned := want[dir]; planned && (st.Kind == folder || c.After.Kind == absent) {
			return ""
		}
		if kind := now[dir].Kind; kind != absent && kind != folder {
			return dir + " is no longer a folder"
		} else if kind == folder || dir == "." {
			if unix.Access(filepath.Join(w.root, dir), unix.W_OK) != nil {
				return "its folder cannot be written to"
			}
			break
		}
	}
	return ""
}

func (w *worktree) apply(plan []change) error {
	files, err := openCursor(w.root)
	if err != nil {
		return err
	}
	defer files.close()
	chmod := func(name quoted, mode fs.FileMode) error {
		return files.at(name, func(dir *os.Root, base string) error { return dir.Chmod(base, mode) })
	}
	for _, c := range plan {
		if c.Before.Kind == folder && c.Before.Mode&0o700 != 0o700 {
			err = errors.Join(err, chmod(c.Path, c.Before.fileMode()|0o700))
		}
	}
	for _, c := range slices.Backward(plan) {
		if c.Before.Kind != absent && (c.After.Kind == absent || (c.Before.Kind == folder) != (c.After.Kind == folder)) {
			err = errors.Join(err, files.at(c.Path, (*os.Root).Remove))
		}
	}
	for _, c := range plan {
		if c.After.Kind != absent {
			err = errors.Join(err, files.at(c.Path, func(dir *os.Root, base string) error { return w.place(dir, base, c.After) }))
		}
	}
	for _, c := range slices.Backward(plan) {
		if c.After.Kind == folder {
			err = errors.Join(err, chmod(c.Path, c.After.fileMode()))
		}
	}
	return err
}

// place puts a folder, or a saved file or link, at name in root in one step. Unless st has one, its time is the
// present, so that build tools see that it changed.
func (w *worktree) place(root *os.Root, name string, st state) error {
	if st.Kind == folder {
		return root.MkdirAll(name, 0o700)
	}
	content, err := w.content(st)
	if err != nil {
		return err
	}
	draft := ".lode-" + rand.Text()
	if st.Kind == link {
		err = root.Symlink(string(content), draft)
	} else if err = root.WriteFile(draft, content, 0o600); err == nil {
		like, missing := root.Lstat(name)
		if missing != nil {
			like, missing = root.Lstat(".")
		}
		if missing == nil {
			owner := like.Sys().(*syscall.Stat_t)
			_ = root.Lchown(draft, int(owner.Uid), int(owner.Gid)) // only root may give a file away
		}
		if err = root.Chmod(draft, st.fileMode()); err == nil && st.Time != 0 {
			err = root.Chtimes(draft, time.Time{}, time.Unix(0, st.Time))
		}
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft) // the first error is the one to report
	}
	return err
}
