package undo

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/tools/writes"
)

// Claims is what the processes of one command wrote, as opposed to all that changed while it ran.
// It is the [writes.Observer] of that command, once it has been given to [Recorder.Begin].
type Claims struct {
	// Later, if not nil, is told of the writes that come after the action's end, which are a background job's.
	Later func(op writes.Op, absolute string)

	mu     sync.Mutex
	w      *worktree
	before tree
	gitDir string
	// file lists the claims too, for the case of a crash. It exists only while it lacks none.
	file *os.File
	path string

	watched, missed, ended bool
	// paths are absolute, and true if they stand for all beneath them.
	paths  map[string]bool
	moves  bool            // some of them may be true
	shared map[uint64]bool // the inodes of files with several names

	spans   spans
	called  chan struct{} // tells followSpans of a call
	rescued rescued
}

func (c *Claims) begin(w *worktree, before tree, gitDir, path string) {
	c.w, c.before, c.gitDir, c.path = w, before, gitDir, path
	c.paths, c.shared = map[string]bool{}, map[uint64]bool{}
	c.spans = spans{w: w, before: before, open: map[string]*span{}, closed: map[string][]change{}}
	c.rescued = rescued{w: w, before: before, first: tree{}, room: maxRescuedBytes}
}

// Watching implements [writes.Observer].
func (c *Claims) Watching() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watched || c.w == nil {
		return
	}
	c.watched = true
	c.file, _ = os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // without it, a crash is judged by time alone
	c.called = make(chan struct{}, 1)
	go c.followSpans()
}

// followSpans runs until the command ends.
func (c *Claims) followSpans() {
	for tick, ended := lastTick, false; !ended; tick = min(2*tick, lastTick) {
		select {
		case <-c.called:
			tick = firstTick
			time.Sleep(tick)
		case <-time.After(tick):
		}
		c.mu.Lock()
		if ended = c.ended; !ended {
			c.spans.closeFinished()
		}
		c.mu.Unlock()
	}
}

// Missed implements [writes.Observer].
func (c *Claims) Missed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ended && !c.missed {
		c.missed = true
		os.Remove(c.path)
	}
}

// Before implements [writes.Observer].
func (c *Claims) Before(op writes.Op, absolute string) {
	if c.w == nil { // the action runs without a record
		return
	}
	c.mu.Lock()
	ended := c.ended
	if !ended {
		c.claim(op, absolute)
	}
	c.mu.Unlock()
	if ended && c.Later != nil {
		c.Later(op, absolute)
	}
}

func (c *Claims) claim(op writes.Op, absolute string) {
	c.spans.closeIfFinished(c.spans.latest)
	name, inside := disk.Below(c.w.root, absolute)
	if !inside && (c.gitDir == "" || !disk.Within(c.gitDir, absolute)) {
		return
	}
	now, links := lstat(absolute)
	if now.Kind == file && links > 1 && op == writes.Write {
		c.shared[now.Stamp.Inode] = true
	}
	// What is renamed to a free name may be a folder.
	whole := op == writes.Move && (now.Kind == folder || now.Kind == absent)
	if was, known := c.paths[absolute]; !known || whole && !was {
		c.paths[absolute], c.moves = whole, c.moves || whole
		if whole {
			absolute += "/"
		}
		if _, err := c.file.WriteString(absolute + "\x00"); err != nil {
			os.Remove(c.path)
		}
	}
	if inside && name != "." && !c.carried(name) {
		c.spans.note(name, now)
		c.rescued.note(op, name, now)
		select {
		case c.called <- struct{}{}:
		default:
		}
	}
}

// readClaims gives those that a killed command had made, or nil if they are not known.
func readClaims(w *worktree, before tree, path string) *Claims {
	list, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	c := &Claims{watched: true}
	c.begin(w, before, "", path)
	for entry := range strings.SplitSeq(string(list), "\x00") {
		absolute, whole := strings.CutSuffix(entry, "/")
		c.paths[absolute], c.moves = c.paths[absolute] || whole, c.moves || whole
	}
	return c
}

// end stops listening, and reports whether the claims are whole. c may be nil.
func (c *Claims) end() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	c.spans.closeAll()
	c.file.Close()
	return c.watched && !c.missed
}

func (c *Claims) has(absolute string) bool {
	_, ok := c.paths[absolute]
	return ok
}

// reach reports whether the command wrote anything in a folder.
func (c *Claims) reach(dir string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.paths)), func(absolute string) bool { return disk.Within(dir, absolute) })
}

// carried reports whether a folder above name has been moved.
func (c *Claims) carried(name string) bool {
	for dir := parent(c.w.root + "/" + name); c.moves && len(dir) > len(c.w.root); dir = parent(dir) {
		if c.paths[dir] {
			return true
		}
	}
	return false
}

// own gives the command's part of the changes that surveys found, and adds those that surveys cannot see.
func (c *Claims) own(changes []change, after tree) []change {
	own := c.rescued.changes(after)
	for _, ch := range changes {
		name := string(ch.Path)
		switch {
		case own[name] != nil || ch.After.Altered: // by someone; the next loop finds out whether by the command
		case c.carried(name) || c.shared[ch.Before.Stamp.Inode] || c.shared[ch.After.Stamp.Inode]:
			own[name] = []change{ch}
		case c.has(filepath.Join(c.w.root, name)):
			own[name] = c.spans.of(ch)
		}
	}
	// A folder that was not looked into, and in which no note was taken, is known only to have changed.
	for absolute := range c.paths {
		name, inside := disk.Below(c.w.root, absolute)
		if _, noted := c.rescued.first[name]; !inside || noted || c.rescued.inNewFolder(name) {
			continue
		}
		for _, dir := range parents(name) {
			was, now := c.before[dir], after[dir]
			if was.Kind == folder && now.Kind == folder && cmp.Or(was.Gap, now.Gap) != "" && dir != ".git" {
				now.Altered = true
				own[dir] = []change{{Path: quoted(dir), Before: was, After: now}}
			}
		}
	}
	return sorted(slices.Concat(slices.Collect(maps.Values(own))...))
}

// setRefs returns a test of whether the command's git has set what a [refChange] names.
func (c *Claims) setRefs(repo repository) func(name string) bool {
	return func(name string) bool {
		own, common := filepath.Join(repo.GitDir, name), filepath.Join(repo.CommonDir, name)
		switch {
		case strings.HasPrefix(name, indexPrefix):
			return c.has(filepath.Join(repo.GitDir, "index"))
		case c.has(filepath.Join(repo.CommonDir, "reftable", "tables.list")):
			return true
		}
		// A packed ref has no file but its lock. HEAD is locked also when it stays as it is.
		return c.has(own) || c.has(common) || name != head && c.has(common+".lock")
	}
}
