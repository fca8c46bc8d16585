package tools

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/text/textfile"
)

// maxFile is the size in bytes of the largest file that the tools open.
const maxFile = 16 << 20

// file is a text file as it was when loaded, or one that is yet to be created.
type file struct {
	path     string
	info     fs.FileInfo // nil if it does not exist
	raw      []byte
	text     string // UTF-8, with LF line ends
	encoding textfile.Encoding
}

// open loads the file that the model means by name.
func (w *Workspace) open(name string) (file, error) {
	if name == "" {
		return file{}, errors.New("path is empty. Name a file, relative to the project root")
	}
	path, err := w.locate(name)
	if err != nil {
		return file{}, err
	}
	return w.load(path)
}

// load reads a located path. With an error the file still has its path.
func (w *Workspace) load(path string) (file, error) {
	f := file{path: path}
	info, err := w.root.Stat(path)
	switch {
	case err != nil:
		return f, w.pathError(path, err)
	case info.IsDir():
		return f, fmt.Errorf("%s is a folder. Name a file in it", path)
	case !info.Mode().IsRegular():
		return f, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFile:
		return f, fmt.Errorf("%s is larger than %d MB%s", path, maxFile>>20, w.hint("bash", ", so only bash can work on it"))
	}
	raw, err := w.root.ReadFile(path)
	if err != nil {
		return f, w.pathError(path, err)
	}
	text, encoding, isText := textfile.Decode(raw)
	if !isText {
		return f, fmt.Errorf("%s is %w", path, ErrBinary)
	}
	return file{path: path, info: info, raw: raw, text: string(text), encoding: encoding}, nil
}

// secret counts git's own files in, as a remote's address can hold a token.
func (f file) secret() bool { return inGit(f.path) || files.IsSecret(f.path, f.raw) }

// store replaces f's content in one step, so a full disk or a crash leaves the old.
func (w *Workspace) store(f file, raw []byte) error {
	folder := path.Dir(f.path)
	if err := w.root.MkdirAll(folder, 0o777); err != nil {
		return w.pathError(folder, err)
	}
	draft := path.Join(folder, ".lode-"+rand.Text())
	out, err := w.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return w.pathError(f.path, err)
	}
	if f.info != nil {
		if owner, ok := f.info.Sys().(*syscall.Stat_t); ok {
			_ = out.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away
		}
		err = out.Chmod(f.info.Mode())
	}
	if err == nil {
		_, err = out.Write(raw)
	}
	if err = errors.Join(err, out.Sync(), out.Close()); err == nil {
		err = w.root.Rename(draft, f.path)
	}
	if err != nil {
		_ = w.root.Remove(draft) // the first error is the one to report
		return w.pathError(f.path, err)
	}
	return nil
}
