package tools

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve"
)

// tree reaches the project's files by the names that a model gives, and never leaves the project.
type tree struct {
	toolset
	dir  string // the root, with symbolic links resolved
	root *os.Root
	team Team // may be nil
}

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
func (t tree) open(name string) (file, error) {
	if name == "" {
		return file{}, errors.New("path is empty. Name a file, relative to the project root")
	}
	path, err := t.locate(name)
	if err != nil {
		return file{}, err
	}
	return t.load(path)
}

// load reads a located path. With an error the file still has its path.
func (t tree) load(path string) (file, error) {
	f := file{path: path}
	info, err := t.root.Stat(path)
	switch {
	case err != nil:
		return f, t.pathError(path, err)
	case info.IsDir():
		return f, fmt.Errorf("%s is a folder. Name a file in it", path)
	case !info.Mode().IsRegular():
		return f, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFile:
		return f, fmt.Errorf("%s is larger than %d MB%s", path, maxFile>>20, t.hint("bash", ", so only bash can work on it"))
	}
	raw, err := t.root.ReadFile(path)
	if err != nil {
		return f, t.pathError(path, err)
	}
	text, encoding, isText := textfile.Decode(raw)
	if !isText {
		return f, fmt.Errorf("%s is %w", path, ErrBinary)
	}
	return file{path: path, info: info, raw: raw, text: string(text), encoding: encoding}, nil
}

// secret counts git's own files in, as a remote's address can hold a token.
func (f file) secret() bool { return files.InGit(f.path) || files.IsSecret(f.path, f.raw) }

// store replaces f's content in one step, so a full disk or a crash leaves the old.
func (t tree) store(f file, raw []byte) error {
	folder := path.Dir(f.path)
	if err := t.root.MkdirAll(folder, 0o777); err != nil {
		return t.pathError(folder, err)
	}
	draft := path.Join(folder, ".lode-"+rand.Text())
	out, err := t.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return t.pathError(f.path, err)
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
		err = t.root.Rename(draft, f.path)
	}
	if err != nil {
		_ = t.root.Remove(draft) // the first error is the one to report
		return t.pathError(f.path, err)
	}
	return nil
}

// locate turns a path from the model into the slash path, relative to the root,
// of what it really names. The file need not exist. This gives clear errors and
// true names; what holds against a link swapped in later is os.Root.
func (t tree) locate(name string) (string, error) {
	if strings.ContainsRune(name, 0) {
		return "", errors.New("a path cannot hold a NUL character")
	}
	// Without a commit, a name with a colon may be that of a file to create.
	if _, _, ok := retrieve.CutOrigin(name); ok && t.team != nil && !exists(filepath.Join(t.dir, name)) {
		return "", fmt.Errorf("%s is in a published repository, which cannot be changed or listed. Use search with repo, or read a file that it names", name)
	}
	outside := fmt.Errorf("%s is outside the project. Use a path relative to the project root", name)
	if name == "~" || strings.HasPrefix(name, "~/") {
		return "", outside
	}
	existing, rest := filepath.Clean(name), ""
	if !filepath.IsAbs(name) {
		existing = filepath.Join(t.dir, name)
	}
	for !exists(existing) && existing != filepath.Dir(existing) {
		existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest)
	}
	resolved, err := filepath.EvalSymlinks(existing)
	if err != nil {
		return "", fmt.Errorf("%s leads through a broken symbolic link", name)
	}
	relative, inside := disk.Below(t.dir, filepath.Join(resolved, rest))
	if !inside {
		return "", outside
	}
	return filepath.ToSlash(relative), nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isSetting reports whether path is among the project's settings for lode.
func isSetting(path string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(path), "/"), func(part string) bool { return part == ".lode" || part == ".mcp.json" })
}

// inHome reports a path in lode's own folder, with its settings, trust and rules, should that lie in the project.
func (t tree) inHome(path string) bool {
	home, _ := config.Home() // without one, nothing is in it
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if folder := filepath.Join(t.dir, dir); folder == home || disk.SameFile(folder, home) {
			return true
		}
	}
	return path != "" && disk.SameFile(t.dir, home)
}

// within reports whether path is folder or lies under it.
func within(folder, path string) bool {
	return folder == "." || path == folder || strings.HasPrefix(path, folder+"/")
}

// pathError words a failure of the file system for the model.
func (t tree) pathError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return missingError(path + " does not exist" + t.lookalikes(path) + t.hint("find", fmt.Sprintf(". Use find with pattern %q to look for it", filepath.Base(path))))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// lookalikes names what a missing path's folder has under nearly that name, which find would not match.
func (t tree) lookalikes(path string) string {
	stem := func(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
	folder, wanted := filepath.Dir(path), strings.ToLower(filepath.Base(path))
	entries, _ := fs.ReadDir(t.root.FS(), folder) // the folder may be missing too
	var near []string
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if stem(name) != "" && stem(name) == stem(wanted) || words.Distance(name, wanted) <= min(len(stem(wanted))/4, 2) {
			near = append(near, filepath.Join(folder, entry.Name()))
		}
	}
	if len(near) == 0 || len(near) > 3 { // one of a series is no slip
		return ""
	}
	return ", but there is " + strings.Join(near, " and ")
}

type missingError string

func (e missingError) Error() string { return string(e) }

func (missingError) Unwrap() error { return fs.ErrNotExist }

// isPublished reports whether name is that of another repository's file. A file of the project with such a name wins.
func (t tree) isPublished(name string) bool {
	return t.team != nil && t.team.Names(name) && !exists(filepath.Join(t.dir, name))
}

// folder locates name, and reports whether it is one of the project's folders.
func (t tree) folder(name string) (string, bool) {
	path, err := t.locate(name)
	if err != nil {
		return "", false
	}
	info, err := t.root.Stat(path)
	return path, err == nil && info.IsDir()
}

func (t tree) listFolder(folder string, tokens int) (Output, error) {
	entries, err := fs.ReadDir(t.root.FS(), folder)
	if err != nil {
		return Output{}, t.pathError(folder, err)
	}
	var folders, others []string
	for _, entry := range entries {
		switch {
		case files.InGit(entry.Name()):
		case entry.IsDir():
			folders = append(folders, entry.Name()+"/")
		default:
			others = append(others, entry.Name())
		}
	}
	if folders == nil && others == nil {
		return success("The folder is empty."), nil
	}
	return success(list(append(folders, others...), tokens, t.hint("find", "Use find with a pattern."))), nil
}
