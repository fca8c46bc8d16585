package files

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode/lode/internal/text/textfile"
)

// Errors of a [Reader].
var (
	ErrNotText  = errors.New("it is not a text file")
	ErrTooLarge = errors.New("it is too large")
)

// Reader reads many of a tree's files in turn, in four system calls each and into one buffer. It is for one goroutine.
type Reader struct {
	tree     Tree
	root     *os.Root // nil unless the tree is a folder
	top      *os.File
	maxBytes int64
	buffer   []byte
}

// NewReader returns a reader that the caller must close.
func NewReader(t Tree, maxBytes int64) *Reader {
	r := &Reader{tree: t, maxBytes: maxBytes}
	if folder, ok := t.(Folder); ok {
		if root, err := os.OpenRoot(string(folder)); err == nil { // or else each Read reports it
			r.root = root
			r.top, _ = root.Open(".")
		}
	}
	return r
}

// Close releases the folder.
func (r *Reader) Close() {
	if r.root != nil {
		r.root.Close()
		r.top.Close()
	}
}

// Read gives a file's content, until the next call, with room for a byte after it. Like [Folder.Read] it never leaves
// the folder or waits on a pipe. It gives up early on a large binary file.
func (r *Reader) Read(e Entry) ([]byte, error) {
	if r.top == nil {
		return r.tree.Read(e.Path)
	}
	// This could follow a link in place of a folder, but the stamp shows that it is the very file that was listed.
	var st unix.Stat_t
	if fd, err := unix.Openat(int(r.top.Fd()), e.Path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
		defer unix.Close(fd)
		if e.Stamp != 0 && unix.Fstat(fd, &st) == nil && stampOf(&st, time.Time{}) == e.Stamp {
			return r.read(descriptor(fd), st.Size)
		}
	} else if errors.Is(err, unix.ELOOP) {
		return nil, ErrNotText
	}
	file, err := r.root.OpenFile(e.Path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, ErrNotText
	}
	return r.read(file, info.Size())
}

func (r *Reader) read(file io.Reader, size int64) ([]byte, error) {
	const headBytes = 128 << 10
	r.buffer = r.buffer[:0]
	if size > headBytes {
		if err := r.fill(file, headBytes); err != nil {
			return nil, err
		} else if textfile.IsBinary(r.buffer) {
			return nil, ErrNotText
		}
	}
	if size > r.maxBytes {
		return nil, ErrTooLarge
	} else if err := r.fill(file, int(size)); err != nil {
		return nil, err
	}
	return r.buffer, nil
}

// fill reads until the buffer has size bytes, or the file ends.
func (r *Reader) fill(file io.Reader, size int) error {
	had := len(r.buffer)
	r.buffer = slices.Grow(r.buffer, size+1-had)
	n, err := io.ReadFull(file, r.buffer[had:size])
	r.buffer = r.buffer[:had+n]
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// descriptor spares a file the system calls that [os.File] spends on polling.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	for {
		switch n, err := unix.Read(int(d), p); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}
