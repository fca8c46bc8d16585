package undo

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

type kind string

const (
	absent kind = ""
	file   kind = "file"
	link   kind = "link"
	folder kind = "folder"
	other  kind = "other" // a pipe, socket or device, or something that was not looked at
)

// gap is why something's content is not saved.
type gap string

const (
	ignored    gap = "it is ignored"
	derived    gap = "it is git's own, a dependency or a cache"
	tooLarge   gap = "it is larger than 32 MiB"
	noRoom     gap = "the project's files exceed 1 GiB"
	unreadable gap = "it could not be read"
	noCopy     gap = "no copy of it could be saved"
	special    gap = "it is not a regular file"
	moved      gap = "it may have been moved from a place that is not covered"
	unclaimed  gap = "it changed after lode was killed, so the change may be yours"
	underTest  gap = "what changed while the tests ran may be your work"
)

// state is what is at a path. A folder with a Gap was not looked into.
type state struct {
	Kind kind   `json:"kind,omitempty"`
	Mode uint32 `json:"mode,omitempty"`
	Hash string `json:"hash,omitempty"`
	Gap  gap    `json:"gap,omitempty"`
	Size int64  `json:"size,omitempty"`
	// Ignored is known only to a survey of the whole project. A folder is so if it holds no file that is not.
	Ignored bool `json:"ignored,omitempty"`
	// Altered marks the later state of a folder in which something has changed that was not looked at.
	Altered bool `json:"altered,omitempty"`
	// Time is restored too, if set, or a build's old output would pass for new.
	Time int64 `json:"time,omitempty"`

	Stamp stamp `json:"-"`
	// Settled says that a later write is sure to change the Stamp.
	Settled bool `json:"-"`
}

type stamp struct {
	Inode             uint64
	Modified, Changed int64 // Unix nanoseconds
}

func stateOf(st *unix.Stat_t) state {
	s := state{Kind: other, Mode: uint32(st.Mode) & 0o7777, Size: st.Size, Stamp: stamp{st.Ino, st.Mtim.Nano(), st.Ctim.Nano()}} //nolint:unconvert // narrower on macOS
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.Kind = file
	case unix.S_IFLNK:
		s.Kind, s.Mode = link, 0
	case unix.S_IFDIR:
		s.Kind, s.Size = folder, 0
	default:
		s.Gap = special
	}
	return s
}

// lstat gives what is at an absolute path, and how many names that has.
func lstat(path string) (_ state, links int) {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return state{}, 0
	} else if err != nil {
		return state{Kind: other, Gap: unreadable}, 0
	}
	return stateOf(&st), int(st.Nlink)
}

func (s state) fileMode() fs.FileMode {
	mode := fs.FileMode(s.Mode).Perm()
	for bit, flag := range map[uint32]fs.FileMode{unix.S_ISUID: fs.ModeSetuid, unix.S_ISGID: fs.ModeSetgid, unix.S_ISVTX: fs.ModeSticky} {
		if s.Mode&bit != 0 {
			mode |= flag
		}
	}
	return mode
}

// without keeps only whether something was there, so that it is not restored.
func (s state) without(why gap) state {
	if s.Kind == absent {
		return state{Gap: why}
	}
	return state{Kind: other, Gap: why}
}

func (s state) same(o state) bool {
	switch {
	case s.Kind != o.Kind || s.Mode != o.Mode:
		return false
	case s.Kind == absent || s.Kind == folder:
		return s.Altered == o.Altered
	case s.Hash != "" && o.Hash != "":
		return s.Hash == o.Hash
	}
	return s.Size == o.Size && s.Stamp == o.Stamp && s.Stamp != stamp{}
}

// tree is a survey of a project, by slash path.
type tree map[string]state

// at reports false for a path inside a folder that was not looked into.
func (t tree) at(name string) (state, bool) {
	if s, ok := t[name]; ok {
		return s, true
	}
	for dir := parent(name); dir != "."; dir = parent(dir) {
		if s, ok := t[dir]; ok {
			return state{}, s.Kind != folder || s.Gap == ""
		}
	}
	return state{}, true
}

// change is what became of one path.
type change struct {
	Path   quoted `json:"path"`
	Before state  `json:"before"`
	After  state  `json:"after"`
	Under  quoted `json:"under,omitempty"` // the wholly ignored folder that it is, or lies in
}

// gap is why the change cannot be taken back, or "".
func (c change) gap() gap {
	switch {
	case c.Before.Kind == folder && c.After.Kind == folder && !c.After.Altered:
		return ""
	case c.Before.Gap != "":
		return c.Before.Gap
	}
	return c.After.Gap
}

// incidental reports whether only commands changed a path, and it is ignored. Logs and
// editors' swap files are such, and change all the time, so a conflict in one bars nothing.
func incidental(changes []change) bool {
	return !slices.ContainsFunc(changes, func(c change) bool {
		return !c.Before.Ignored && (c.Before.Kind != absent || !c.After.Ignored)
	})
}

// compare lists what an action that began at the given time changed.
func compare(before, after tree, began int64) []change {
	var changes []change
	for name, now := range after {
		switch was, known := before.at(name); {
		case was.Kind == folder && now.Kind == folder && cmp.Or(was.Gap, now.Gap) == ignored && was.Stamp.Modified != now.Stamp.Modified:
			now.Altered = true
			fallthrough
		case known && !was.same(now):
			changes = append(changes, change{Path: quoted(name), Before: was, After: now})
		case !known && now.Hash != "" && now.Stamp.Changed >= began: // it came out from under an ignore rule
			changes = append(changes, change{Path: quoted(name), Before: state{Kind: other, Gap: ignored}, After: now})
		}
	}
	lost, removed := false, map[string]bool{}
	for name, was := range before {
		if now, known := after.at(name); known && now.Kind == absent {
			changes = append(changes, change{Path: quoted(name), Before: was, After: now})
			lost, removed[was.Hash] = lost || was.Gap != "", true
		}
	}
	// If something that was not saved is gone, an old file in a new place may be its only copy.
	for i, c := range changes {
		if lost && c.After.Kind == file && c.After.Hash != "" && c.After.Stamp.Modified < began && !removed[c.After.Hash] && c.After.Hash != c.Before.Hash {
			changes[i].Before = c.Before.without(moved)
		}
	}
	return sorted(changes)
}

// sorted keeps the changes of one path in their order.
func sorted(changes []change) []change {
	slices.SortStableFunc(changes, func(a, b change) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return changes
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// parents lists the folders above name, nearest first.
func parents(name string) (dirs []string) {
	for dir := parent(name); dir != "."; dir = parent(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// parent is path.Dir for a clean path, without the time that it takes to clean it again. At the top it gives a dot.
func parent(name string) string {
	if at := strings.LastIndexByte(name, '/'); at > 0 {
		return name[:at]
	}
	return "."
}
