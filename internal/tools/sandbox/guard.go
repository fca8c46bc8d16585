package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// guard protects, for one command, the files of a project that make git or
// lode start programs later, outside any sandbox.
//
// A mount needs something to cover. Where a path is missing, an empty folder
// stands in, which git does not list. Where that would break git, and for a
// symbolic link, the path is checked afterwards.
type guard struct {
	pinned   []string // writable, but mounted so that they cannot be renamed
	readOnly []string
	covers   []cover

	scratch      string // holds the covers
	placeholders []*os.File
	watched      map[string]string // to where each links; empty if it is missing
}

func newGuard(project string) *guard {
	g := &guard{watched: map[string]string{}}
	g.protect(filepath.Join(project, ".lode"), true)
	g.protect(filepath.Join(project, ".mcp.json"), true)
	g.hideFromGit(project, ".lode", ".mcp.json")

	git := filepath.Join(project, ".git")
	if info, err := os.Lstat(git); err == nil && !info.IsDir() { // a worktree's pointer, or a link
		g.protect(git, false)
		return g
	}
	g.protectRepository(git)
	g.protectNested(git)
	return g
}

func (g *guard) protectRepository(dir string) {
	g.pinned = append(g.pinned, resolved([]string{dir})...)
	g.protect(filepath.Join(dir, "hooks"), true)
	for _, name := range []string{"config", "config.worktree", "commondir"} { // the last names another config
		g.protect(filepath.Join(dir, name), false)
	}
}

// protectNested covers the repositories of submodules and linked worktrees.
func (g *guard) protectNested(git string) {
	// The walk's only errors are those of folders that a command could not open either.
	_ = doublestar.GlobWalk(os.DirFS(git), "{modules,worktrees}/**", func(name string, entry fs.DirEntry) error {
		dir := filepath.Join(git, name)
		if _, err := os.Stat(filepath.Join(dir, "HEAD")); err != nil || !entry.IsDir() {
			return nil
		}
		g.protectRepository(dir)
		g.protectNested(dir)
		return doublestar.SkipDir
	})
}

func (g *guard) protect(path string, standIn bool) {
	if standIn {
		g.standIn(path)
	}
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink != 0 {
		g.watched[path], _ = os.Readlink(path) // empty if it is missing
	}
	g.readOnly = append(g.readOnly, resolved([]string{path})...)
}

// release removes the placeholders, sets aside what the command put at a
// watched path unless it is harmless, and returns lines that say so.
func (g *guard) release(project string) (remarks string) {
	_ = os.RemoveAll(g.scratch) // at worst, a temporary folder stays
	for _, dir := range g.placeholders {
		leave(dir)
	}
	for path, link := range g.watched {
		_, missing := os.Lstat(path)
		if now, _ := os.Readlink(path); now == link && (link != "" || missing != nil) {
			continue
		}
		config, harmless := harmlessPart(path)
		if harmless && link == "" {
			continue
		}
		var err error
		if missing == nil {
			err = setAside(path)
		}
		if link != "" {
			err = errors.Join(err, os.Symlink(link, path))
		} else if config != "" && err == nil {
			err = os.WriteFile(path, []byte(config), 0o644)
		}
		name := strings.TrimPrefix(path, project+"/")
		if err != nil {
			remarks += fmt.Sprintf("\n[%s is protected, but the change to it could not be taken back: %v]", name, err)
		} else {
			remarks += fmt.Sprintf("\n[%s is protected: what the command put there was renamed to end in .refused]", name)
		}
	}
	return remarks
}

func setAside(path string) error {
	for aside := path + ".refused"; ; aside += ".refused" {
		if _, err := os.Lstat(aside); err != nil {
			return os.Rename(path, aside)
		}
	}
}
