package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/disk/placeholder"
)

// ignoredBudget is how many entries are looked at in a folder that holds no covered
// file: enough to know what was there, and to say what could not be restored.
const ignoredBudget = 500

// survey saves the files that are not ignored, the small ignored ones beside
// them, and those in also, and notes what else is there. It reads only what differs from last.
func (w *worktree) survey(ctx context.Context, last tree, also map[string]bool) (tree, error) {
	listed, err := files.Unignored(ctx, w.root)
	if err != nil {
		return nil, err
	}
	walker := walk{root: w.root, listed: make(map[string]bool, len(listed)), also: also, found: make(tree, len(last))}
	walker.home, _ = filepath.EvalSymlinks(w.home)
	for _, name := range listed {
		walker.listed[name] = true
	}
	walker.unignored, walker.covered = foldersAbove(listed), foldersAbove(slices.AppendSeq(listed, maps.Keys(also)))
	now := time.Now()
	if why := walker.visit(".", nil); why != "" {
		return nil, errors.New(w.root + " cannot be read")
	}
	return walker.found, w.save(ctx, walker.found, last, now)
}

func foldersAbove(files []string) map[string]bool {
	folders := map[string]bool{".": true}
	for _, name := range files {
		for dir := parent(name); !folders[dir]; dir = parent(dir) {
			folders[dir] = true
		}
	}
	return folders
}

// surveyPaths is a survey of some paths and the folders above them. It follows no link.
func (w *worktree) surveyPaths(ctx context.Context, names ...string) (tree, error) {
	found, now := tree{}, time.Now()
	var look func(name string) state
	look = func(name string) state {
		st, known := found[name]
		if known {
			return st
		}
		above := state{Kind: folder}
		if dir := parent(name); dir != "." {
			above = look(dir)
		}
		if above.Kind == folder {
			st, _ = lstat(w.root + "/" + name)
		} else if above.Gap == unreadable {
			st = above
		}
		found[name] = st
		return st
	}
	for _, name := range names {
		look(name)
	}
	maps.DeleteFunc(found, func(name string, st state) bool {
		return st.Kind == absent || st.Gap == unreadable && !slices.Contains(names, name)
	})
	return found, w.save(ctx, found, nil, now)
}

// saveOne gives the state that a path was just seen in a Hash or a Gap, if it needs either.
func (w *worktree) saveOne(name string, st state) state {
	one := tree{name: st}
	if st.Kind != absent && w.save(context.Background(), one, nil, time.Now()) != nil {
		st.Gap = noCopy
		return st
	}
	return one[name]
}

type walk struct {
	root, home         string
	listed, also       map[string]bool // files that are not ignored, and others to save
	unignored, covered map[string]bool // the folders above the first, and above either
	found              tree
}

// visit adds a folder's entries, or says why not. Outside the covered folders, each
// entry is paid for from budget.
func (w *walk) visit(dir string, budget *int) gap {
	absolute := filepath.Join(w.root, dir)
	if path.Base(dir) == ".git" || dir != "." && (absolute == w.home || absolute == filepath.Join(w.home, "undo")) {
		return derived
	}
	fd, err := unix.Open(absolute, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return unreadable
	}
	opened := os.NewFile(uintptr(fd), absolute)
	defer opened.Close()
	children, err := opened.Readdirnames(-1)
	if err != nil {
		return unreadable
	}
	if !w.covered[dir] {
		budget = cmp.Or(budget, new(ignoredBudget))
		if files.IsDependencies(path.Base(dir), children) {
			return derived
		}
		if *budget -= len(children); *budget < 0 {
			return ignored
		}
	}
	slices.Sort(children) // so that the budget ends at the same place each time
	for _, child := range children {
		name := path.Join(dir, child)
		var st unix.Stat_t
		if err := unix.Fstatat(fd, child, &st, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil {
			return unreadable
		}
		found := stateOf(&st)
		if found.Kind == folder {
			if placeholder.HasMode(fs.ModeDir|found.fileMode()) && len(names(filepath.Join(w.root, name))) == 0 {
				continue
			}
			found.Gap, found.Ignored = w.visit(name, budget), !w.unignored[name]
		} else if !w.listed[name] {
			small := w.unignored[dir] && found.Gap == "" && found.Size <= maxIgnoredBytes && child != ".git"
			if found.Ignored = true; !small && !w.also[name] {
				found.Gap = ignored
			}
		}
		w.found[name] = found
	}
	return ""
}

// errNoCopy is matched by the error of a survey that is whole, but lacks the copies of some files.
var errNoCopy = errors.New("a copy could not be saved")

// save gives each file and link of t, which was looked at after the time now, a Hash or a Gap.
func (w *worktree) save(ctx context.Context, t, last tree, now time.Time) error {
	var wanted, unread []string
	var total int64
	for name, st := range t {
		if st.Kind != folder && st.Gap == "" {
			wanted, total = append(wanted, name), total+st.Size
		}
	}
	if total > maxTreeBytes {
		slices.SortFunc(wanted, func(a, b string) int { return cmp.Or(cmp.Compare(t[a].Size, t[b].Size), cmp.Compare(a, b)) })
	}
	room := int64(maxTreeBytes)
	for _, name := range wanted {
		st, was := t[name], last[name]
		st.Settled = settled(st.Stamp.Changed, now)
		switch {
		case st.Size > maxFileBytes:
			st.Gap = tooLarge
		case st.Size > room:
			st.Gap = noRoom
		case was.Settled && was.Hash != "" && was.Stamp == st.Stamp && was.Size == st.Size:
			st.Hash, room = was.Hash, room-st.Size
		default:
			unread, room = append(unread, name), room-st.Size
		}
		t[name] = st
	}
	hashes, failure := w.putEach(ctx, len(unread), func(i int) ([]byte, error) { return w.read(unread[i], t[unread[i]]) })
	for i, name := range unread {
		st := t[name]
		if st.Hash = hashes[i]; st.Hash == "" {
			st.Gap = unreadable
		}
		st.Settled = st.Settled && failure == nil // so that the next survey tries again
		t[name] = st
	}
	if ctx.Err() == nil && failure != nil {
		return fmt.Errorf("%w: %w", errNoCopy, failure)
	}
	return ctx.Err()
}

// settled is false for a file that changed within the last tick of its file
// system's clock, as a second change in that tick would look the same.
func settled(changed int64, now time.Time) bool {
	tick := 20 * time.Millisecond
	if changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, changed)) > tick
}

// read returns a file's content or a link's target. It never waits on a pipe.
func (w *worktree) read(name string, st state) ([]byte, error) {
	absolute := filepath.Join(w.root, name)
	if st.Kind == link {
		target, err := os.Readlink(absolute)
		return []byte(target), err
	}
	opened, err := os.OpenFile(absolute, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	content := make([]byte, st.Size)
	n, err := io.ReadFull(opened, content)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // it shrank, which its next stamp will show
	}
	return content[:n], err
}
