package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/parallel"
)

// Folder is a [Tree] on disk, named by its absolute path.
type Folder string

// List implements [Tree].
func (f Folder) List(ctx context.Context) ([]Entry, error) {
	return f.listWith(ctx, &lister{root: string(f)})
}

func (f Folder) listWith(ctx context.Context, l *lister) ([]Entry, error) {
	if err := l.run(ctx); err != nil {
		return nil, err
	}
	entries := admit(f, l.all(), f.rulesAbove())
	if err := f.stat(entries); err != nil {
		return nil, err
	}
	// git still lists what was in a folder that a link has replaced.
	var links []string
	return slices.DeleteFunc(entries, func(e Entry) bool {
		for len(links) > 0 && !strings.HasPrefix(e.Path, links[len(links)-1]) {
			links = links[:len(links)-1]
		}
		if slices.ContainsFunc(links, func(link string) bool { return strings.HasPrefix(e.Path, link+"/") }) {
			return true
		}
		if e.Skip == Symlink {
			links = append(links, e.Path)
		}
		return e.Skip == gone
	}), nil
}

// rulesAbove reads the .lodeignore files between the repository's top and the folder.
func (f Folder) rulesAbove() (rules *ignoreRules) {
	for dir := git.Top(string(f)); dir != "" && dir != string(f); {
		below := strings.TrimPrefix(string(f)[len(dir):], "/")
		content, _ := Folder(dir).Read(lodeIgnore)
		if added := rules.with("", lodeIgnore, content); added != rules {
			added.outside, rules = below+"/", added
		}
		next, _, _ := strings.Cut(below, "/")
		dir = filepath.Join(dir, next)
	}
	return rules
}

// Holds reports whether some indexable files are still as they were listed.
func (f Folder) Holds(listed []Entry) bool {
	now := make([]Entry, len(listed))
	for i, e := range listed {
		now[i] = Entry{Path: e.Path, Size: unknownSize}
	}
	return len(listed) == 0 || f.stat(now) == nil && slices.Equal(now, listed)
}

// unknownSize marks an entry that stat has not seen yet.
const unknownSize = -1

func (f Folder) stat(entries []Entry) error {
	root, err := os.Open(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	fd, now := int(root.Fd()), time.Now()
	parallel.Ranges(len(entries), 256, func(start, end int) {
		for i := start; i < end; i++ {
			if e := &entries[i]; e.Size == unknownSize {
				e.stat(fd, e.Path, now)
			}
		}
	})
	return nil
}

func (e *Entry) stat(dir int, name string, now time.Time) {
	var st unix.Stat_t
	e.Size = 0
	switch err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW); {
	case errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || err == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR:
		e.Skip = gone
	case err != nil:
		e.Skip = Unreadable
	case st.Mode&unix.S_IFMT == unix.S_IFLNK:
		e.Skip = Symlink
	case st.Mode&unix.S_IFMT != unix.S_IFREG:
		e.Skip = Special
	case e.Skip != Indexable:
	case st.Size > maxBytesOf(e.Path):
		e.Skip = TooLarge
	default:
		e.Size, e.Stamp = st.Size, stampOf(&st, now)
	}
}

// stampOf distrusts a file that changed within the last tick of the file
// system's clock, as a second change in that tick would look the same.
func stampOf(st *unix.Stat_t, now time.Time) uint64 {
	tick := 20 * time.Millisecond
	if st.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	if now.Sub(time.Unix(st.Ctim.Unix())).Abs() < tick {
		return 0
	}
	stamp := st.Ino
	for _, n := range []int64{st.Size, st.Mtim.Nano(), st.Ctim.Nano()} {
		stamp = (stamp<<31 | stamp>>33 ^ uint64(n)) * 0x9e3779b97f4a7c15
	}
	stamp = max(stamp&^linkedBit, 2)
	if st.Nlink > 1 {
		stamp |= linkedBit
	}
	return stamp
}

// linkedBit is set in the stamp of a file that has several names.
const linkedBit = 1

// Read implements [Tree]. It never leaves the folder, and never waits on a pipe.
func (f Folder) Read(path string) ([]byte, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrInvalid}
	}
	content := make([]byte, min(info.Size(), maxBytesOf(path)+1))
	n, err := io.ReadFull(file, content)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // it shrank, which its next stamp will show
	}
	return content[:n], err
}
