package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve"
)

// locate turns a path from the model into the slash path, relative to the root,
// of what it really names. The file need not exist. This gives clear errors and
// true names; what holds against a link swapped in later is os.Root.
func (w *Workspace) locate(name string) (string, error) {
	if strings.ContainsRune(name, 0) {
		return "", errors.New("a path cannot hold a NUL character")
	}
	// Without a commit, a name with a colon may be that of a file to create.
	if _, _, ok := retrieve.CutOrigin(name); ok && w.config.Team != nil && !exists(filepath.Join(w.dir, name)) {
		return "", fmt.Errorf("%s is in a published repository, which cannot be changed or listed. Use search with repo, or read a file that it names", name)
	}
	outside := fmt.Errorf("%s is outside the project. Use a path relative to the project root", name)
	if name == "~" || strings.HasPrefix(name, "~/") {
		return "", outside
	}
	existing, rest := filepath.Clean(name), ""
	if !filepath.IsAbs(name) {
		existing = filepath.Join(w.dir, name)
	}
	for !exists(existing) && existing != filepath.Dir(existing) {
		existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest)
	}
	resolved, err := filepath.EvalSymlinks(existing)
	if err != nil {
		return "", fmt.Errorf("%s leads through a broken symbolic link", name)
	}
	relative, inside := disk.Below(w.dir, filepath.Join(resolved, rest))
	if !inside {
		return "", outside
	}
	return filepath.ToSlash(relative), nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// inGit ignores case, as some file systems do.
func inGit(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
}

// isSetting reports whether path is among the project's settings for lode.
func isSetting(path string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(path), "/"), func(part string) bool { return part == ".lode" || part == ".mcp.json" })
}

// within reports whether path is folder or lies under it.
func within(folder, path string) bool {
	return folder == "." || path == folder || strings.HasPrefix(path, folder+"/")
}

// pathError words a failure of the file system for the model.
func (w *Workspace) pathError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return missingError(path + " does not exist" + w.lookalikes(path) + w.hint("find", fmt.Sprintf(". Use find with pattern %q to look for it", filepath.Base(path))))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// lookalikes names what a missing path's folder has under nearly that name, which find would not match.
func (w *Workspace) lookalikes(path string) string {
	stem := func(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
	folder, wanted := filepath.Dir(path), strings.ToLower(filepath.Base(path))
	entries, _ := fs.ReadDir(w.root.FS(), folder) // the folder may be missing too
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
