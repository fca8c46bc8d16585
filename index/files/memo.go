package files

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/parallel"
)

// Memo keeps the names in a folder's listing on disk, with the state of all that they rest on, as git's untracked cache
// does. While that holds, a new process reads no folder and starts no git. It still looks at every file.
type Memo struct {
	Folder Folder
	Path   string // of the file that it is kept in; nothing is kept while that file's folder is missing
}

// memoFormat changes with the layout, and with the rules for what is listed.
const memoFormat = "lode listing 2\n"

// note is a line of a memo: an entry of the listing, or something that the listing rests on.
type note struct {
	kind  byte // a Reason, folderNote or sourceNote
	path  string
	state uint64 // of a folder or source
	names uint64 // the sum of a folder's children
}

const (
	folderNote = 0xf0 + iota
	sourceNote
	pathsNote // stands alone, and has in state the sum of the last listing's paths
)

// List is the folder's.
func (m Memo) List(ctx context.Context) ([]Entry, error) {
	stored, isNew := m.read()
	if entries, ok := m.recall(stored); ok {
		return entries, ctx.Err()
	}
	began, l := time.Now(), &lister{root: string(m.Folder), trail: &trail{}}
	entries, err := m.Folder.listWith(ctx, l)
	if err != nil || unix.Access(filepath.Dir(m.Path), unix.W_OK) != nil || !tellsAllChanges(string(m.Folder)) {
		return entries, err
	}
	// To record takes longer than to list, so it waits until the same files have been listed twice.
	paths := note{kind: pathsNote}
	for _, e := range entries {
		paths.state += xxhash.Sum64String(e.Path)
	}
	notes := paths.append(nil)
	if isNew || stored == string(notes) {
		notes = m.record(ctx, l.trail, entries, began)
	}
	if ctx.Err() == nil {
		sum := binary.LittleEndian.AppendUint64(nil, m.sum(string(notes)))
		_ = disk.WriteAtomic(m.Path, false, sum, notes) // without it, the next listing is only slower
	}
	return entries, ctx.Err()
}

// sum also covers what tells git where its settings are, so that a memo made under others does not count.
func (m Memo) sum(notes string) uint64 {
	settings := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return name != "HOME" && name != "XDG_CONFIG_HOME" && !strings.HasPrefix(name, "GIT_C")
	})
	slices.Sort(settings)
	return xxhash.Sum64String(notes) ^ xxhash.Sum64String(memoFormat+string(m.Folder)+strings.Join(settings, "\x00"))
}

func (m Memo) read() (notes string, isNew bool) {
	data, err := os.ReadFile(m.Path)
	if len(data) > 8 {
		notes = unsafe.String(&data[8], len(data)-8) // nothing else holds these bytes
		if binary.LittleEndian.Uint64(data) == m.sum(notes) {
			return notes, false
		}
	}
	return "", errors.Is(err, fs.ErrNotExist)
}

func (n note) append(to []byte) []byte {
	to = append(append(append(to, n.kind), n.path...), 0)
	if n.kind >= folderNote {
		to = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(to, n.state), n.names)
	}
	return to
}

func cutNote(notes string) (n note, rest string) {
	n.kind = notes[0]
	n.path, rest, _ = strings.Cut(notes[1:], "\x00")
	if n.kind >= folderNote {
		numbers := []byte(rest[:16])
		n.state, n.names, rest = binary.LittleEndian.Uint64(numbers), binary.LittleEndian.Uint64(numbers[8:]), rest[16:]
	}
	return n, rest
}

// recall gives the listing, unless anything that it rests on has changed.
func (m Memo) recall(notes string) (entries []Entry, ok bool) {
	root, err := os.Open(string(m.Folder))
	if err != nil {
		return nil, false
	}
	defer root.Close()
	var grounds []note
	for notes != "" && notes[0] >= folderNote {
		var n note
		n, notes = cutNote(notes)
		grounds = append(grounds, n)
	}
	var changed atomic.Bool
	parallel.Ranges(len(grounds), 128, func(start, end int) {
		if changed.Load() || slices.ContainsFunc(grounds[start:end], func(n note) bool { return !m.holds(int(root.Fd()), n) }) {
			changed.Store(true)
		}
	})
	if len(grounds) == 0 || changed.Load() {
		return nil, false
	}
	entries = make([]Entry, 0, strings.Count(notes, "\x00"))
	for notes != "" {
		var n note
		n, notes = cutNote(notes)
		e := Entry{Path: n.path, Skip: Reason(n.kind)}
		if e.Skip == Indexable || e.Skip == TooLarge {
			e.Skip, e.Size = Indexable, unknownSize
		}
		entries = append(entries, e)
	}
	err = m.Folder.stat(entries)
	return entries, err == nil && !slices.ContainsFunc(entries, func(e Entry) bool { return e.Skip == gone || e.Skip == Unreadable })
}

// holds passes a folder that has changed but has the same names, as when an editor has saved by renaming.
func (m Memo) holds(root int, n note) bool {
	var st unix.Stat_t
	switch {
	case n.kind == sourceNote:
		return markOf(n.path) == n.state
	case n.kind != folderNote || unix.Fstatat(root, "./"+n.path, &st, 0) != nil:
		return false
	case stampOf(&st, time.Time{}) == n.state:
		return true
	}
	children, err := os.ReadDir(filepath.Join(string(m.Folder), n.path))
	return err == nil && sumOf(children) == n.names
}

func sumOf(children []fs.DirEntry) (sum uint64) {
	for _, child := range children {
		sum += xxhash.Sum64String(child.Name()) * uint64(child.Type()|1)
	}
	return sum
}

// record gives the notes for a listing, or none if something that it rests on has changed since it began.
func (m Memo) record(ctx context.Context, t *trail, entries []Entry, began time.Time) (notes []byte) {
	c := coverageOf(ctx, m.Folder, t, entries)
	if c.unsure {
		return nil
	}
	for dir := range c.folders {
		path := filepath.Join(c.root, dir)
		children, err := os.ReadDir(path)
		st, settled := statSince(path, began)
		if err != nil || !settled || !tellsAllChanges(path) {
			return nil
		}
		notes = note{folderNote, dir, stampOf(&st, time.Time{}), sumOf(children)}.append(notes)
		for _, child := range children {
			if isRuleFile(child.Name()) {
				c.sources.Add(path, child.Name())
			}
		}
	}
	for path, mark := range c.sources {
		if mark == 0 || !wasSoSince(path, began) {
			return nil
		}
		notes = note{kind: sourceNote, path: path, state: mark}.append(notes)
	}
	for _, e := range entries {
		notes = note{kind: byte(e.Skip), path: e.Path}.append(notes)
	}
	return notes
}

// wasSoSince reports that a source has had its mark since then. For anything but a file, the nearest folder above it tells
// whether it has come, gone or been replaced.
func wasSoSince(path string, then time.Time) bool {
	st, settled := statSince(path, then)
	for found := st.Mode&unix.S_IFMT == unix.S_IFREG; !found && path != "/"; found = st.Mode != 0 {
		path = filepath.Dir(path)
		st, settled = statSince(path, then)
	}
	return settled
}

// statSince also reports whether the file was as it is now for a whole tick of the clock before then.
func statSince(path string, then time.Time) (st unix.Stat_t, settled bool) {
	err := unix.Stat(path, &st)
	return st, err == nil && time.Unix(st.Ctim.Unix()).Before(then) && stampOf(&st, then) != 0
}
