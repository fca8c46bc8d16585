package undo

import (
	"path"
	"path/filepath"
	"time"

	"github.com/lode/lode/tools/writes"
)

// spans follows the covered files that a command writes, each from just before a write until it is finished.
// What the user saves in the same file, earlier or later in a long command, is then no part of the command's change.
type spans struct {
	w      *worktree
	before tree
	open   map[string]*span
	closed map[string][]change
	latest string // the file that was opened last
}

// span is the time in which a file's changes are the command's.
type span struct {
	from  state
	seen  state // just before the command's latest call on it
	at    time.Time
	again bool // more than one call may be under way
}

const (
	// The kernel tells of no write's end, so a file is looked at soon after a call, and then ever less often.
	firstTick, lastTick = 200 * time.Microsecond, 50 * time.Millisecond
	// maxEagerSpans keeps a loop that appends to a file from having each of its versions saved.
	maxEagerSpans = 8
	// A call is announced before it happens. Of several, the last has surely happened after spanQuiet,
	// and one that has shown no effect after spanIdle will show none.
	spanQuiet = time.Second
	spanIdle  = 5 * time.Second
)

// note precedes a call that may change name, which is now as given.
func (s *spans) note(name string, now state) {
	s.closeIfFinished(name)
	was, dir := s.before[name], s.before[path.Dir(name)]
	isNew := was.Kind == absent && (path.Dir(name) == "." || dir.Kind == folder && !dir.Ignored)
	if was.Hash == "" && !isNew {
		return
	}
	open := s.open[name]
	if open == nil {
		open = &span{from: was}
		if !was.Settled || was.Stamp != now.Stamp {
			open.from = s.w.saveOne(name, now)
		}
	}
	open.again = s.open[name] != nil || len(s.closed[name]) >= maxEagerSpans
	open.seen, open.at = now, time.Now()
	s.open[name], s.latest = open, name
}

// closeFinished keeps no process waiting for longer than a tick.
func (s *spans) closeFinished() {
	start := time.Now()
	for name := range s.open {
		if s.closeIfFinished(name); time.Since(start) > lastTick/5 {
			return
		}
	}
}

func (s *spans) closeIfFinished(name string) {
	open := s.open[name]
	if open == nil || open.again && time.Since(open.at) < spanQuiet {
		return
	}
	absolute := filepath.Join(s.w.root, name)
	now, _ := lstat(absolute)
	// A new file is there, and empty, a moment before it counts as open.
	happened := (now.Stamp != open.seen.Stamp || now.Size != open.seen.Size) && (now.Kind != file || now.Size > 0 || open.seen.Size > 0)
	if !happened && time.Since(open.at) < spanIdle || now.Kind == file && !writes.Finished(absolute) {
		return
	}
	s.close(name)
}

// closeAll follows the command's end, so that what is saved while the project is surveyed is not taken for its work.
func (s *spans) closeAll() {
	if len(s.open) <= fewFiles { // the survey is quicker with more
		for name := range s.open {
			s.close(name)
		}
	}
}

func (s *spans) close(name string) {
	now, _ := lstat(filepath.Join(s.w.root, name)) // it may have grown until it was closed
	s.closed[name] = append(s.closed[name], change{Path: quoted(name), Before: s.open[name].from, After: s.w.saveOne(name, now)})
	delete(s.open, name)
}

// of gives the command's parts of the change that a path went through while the command ran.
func (s *spans) of(whole change) []change {
	parts := s.closed[string(whole.Path)]
	if open := s.open[string(whole.Path)]; open != nil {
		parts = append(parts, change{Path: whole.Path, Before: open.from, After: whole.After})
	}
	for i, part := range parts {
		if part.gap() != "" || part.Before.Kind == folder || part.After.Kind == folder {
			return []change{whole}
		}
		parts[i].Before.Ignored, parts[i].After.Ignored = whole.Before.Ignored, whole.After.Ignored
	}
	if parts == nil || whole.gap() != "" {
		return []change{whole}
	}
	return parts
}
