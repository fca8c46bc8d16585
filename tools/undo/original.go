package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Original fills the empty folder dir with the project as it would be without
// the task's changes, and returns the paths that it shares with the project.
// Those are installed packages, which are linked. Other ignored files are
// copied if they are older than the task, and so cannot have been built from
// its changes. The project is only read.
//
// It also goes without the changes of the earlier tasks with the given ids.
// A file in which those cannot be told from later ones is as it was before them.
func (r *Recorder) Original(ctx context.Context, dir string, earlier ...string) (shared []string, err error) {
	s := r.task.store
	if r.heartbeat == nil {
		return nil, errors.New("nothing was recorded")
	}
	now, err := r.survey(ctx)
	if err != nil {
		return nil, err
	}
	steps, began, err := r.stepsWith(earlier)
	if err != nil {
		return nil, err
	}
	was := maps.Clone(now)
	history, left := splitSteps(steps) // what a test run wrote may come from the task's changes
	if at := slices.IndexFunc(left, func(l Left) bool { return l.Lost && (l.Kind == "deleted" || gap(l.Reason) != ignored) }); at >= 0 {
		return nil, fmt.Errorf("%s was %s, and %s", left[at].Path, left[at].Kind, left[at].Reason)
	}
	for name, changes := range history {
		for _, c := range slices.Backward(changes) {
			var conflict *Conflict
			if was[name], conflict, err = s.reverse(c, was[name]); err != nil {
				return nil, err
			} else if conflict != nil && (incidental(changes) || len(earlier) > 0) {
				was[name] = changes[0].Before
				break
			} else if conflict != nil {
				return nil, fmt.Errorf("%s: %s", name, conflict.Reason)
			}
		}
	}
	c := copier{from: s.root, to: dir}
	room := int64(maxTreeBytes)
	for _, name := range sortedKeys(was) {
		st, old := was[name], was[name].Stamp.Changed < began
		if parent := path.Dir(name); parent != "." && was[parent].Kind != folder {
			was[name] = state{}
			continue
		}
		var content []byte
		switch {
		case st.Kind == folder && st.Gap != "" && c.installed(name):
			if c.alteredSince(name, began) {
				return nil, fmt.Errorf("the packages in %s changed during the task", name)
			}
			shared, err = append(shared, name), c.share(name)
		case st.Kind == folder && st.Gap == "":
			err = os.Mkdir(filepath.Join(dir, name), 0o700)
		case st.Hash != "" && (old || !st.Ignored || history[name] != nil):
			if content, err = s.content(st); err == nil {
				err = c.write(name, st, content)
			}
		case st.Gap == ignored && old && path.Base(name) != ".git" && (st.Kind == file || st.Kind == link) && st.Size <= min(room, maxFileBytes):
			if content, readErr := s.read(name, st); readErr == nil {
				room, err = room-st.Size, c.write(name, st, content)
			}
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return shared, nil
}

// stepsWith gives the steps that stand of the task and of earlier ones, and the time at which the first began.
func (r *Recorder) stepsWith(earlier []string) (steps []step, began int64, err error) {
	tasks := []*Task{r.task}
	for _, id := range earlier {
		t, err := r.task.store.readTask(id)
		if err != nil {
			return nil, 0, err
		} else if t.began == 0 {
			return nil, 0, fmt.Errorf("the changes of task %s are no longer on record", id)
		}
		tasks = append(tasks, t)
	}
	slices.SortFunc(tasks, func(a, b *Task) int { return cmp.Compare(a.began, b.began) })
	for _, t := range tasks {
		steps = append(steps, t.applied()...)
	}
	return steps, tasks[0].began, nil
}

// copier fills the folder to from the project in from.
type copier struct{ from, to string }

func (c copier) installed(name string) bool {
	_, err := os.Stat(filepath.Join(c.from, name, "pyvenv.cfg"))
	return err == nil || path.Base(name) == "node_modules"
}

// alteredSince looks at what npm, pnpm, Yarn and pip write to at each installation.
func (c copier) alteredSince(name string, since int64) bool {
	signs := []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"}
	for _, python := range names(filepath.Join(c.from, name, "lib")) {
		signs = append(signs, "lib/"+python+"/site-packages")
	}
	return slices.ContainsFunc(signs, func(sign string) bool {
		var st unix.Stat_t
		return unix.Lstat(filepath.Join(c.from, name, sign), &st) == nil && st.Ctim.Nano() >= since
	})
}

func (c copier) write(name string, st state, content []byte) error {
	if st.Kind != link {
		return os.WriteFile(filepath.Join(c.to, name), content, st.fileMode().Perm())
	}
	target := string(content)
	if rest, inside := strings.CutPrefix(target+"/", c.from+"/"); inside {
		target = filepath.Join(c.to, rest)
	}
	return os.Symlink(target, filepath.Join(c.to, name))
}

// share links a folder of packages. Node's are linked one by one, as a
// workspace's own packages are links among them that must lead into the copy.
func (c copier) share(name string) error {
	if base := path.Base(name); base != "node_modules" && base != ".bin" && !strings.HasPrefix(base, "@") {
		return os.Symlink(filepath.Join(c.from, name), filepath.Join(c.to, name))
	}
	err := os.Mkdir(filepath.Join(c.to, name), 0o700)
	for _, child := range names(filepath.Join(c.from, name)) {
		if target, linkErr := os.Readlink(filepath.Join(c.from, name, child)); linkErr == nil {
			err = errors.Join(err, c.write(name+"/"+child, state{Kind: link}, []byte(target)))
		} else if child != ".cache" && !strings.HasPrefix(child, ".vite") {
			err = errors.Join(err, c.share(name+"/"+child))
		}
	}
	return err
}
