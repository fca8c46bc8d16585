package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/disk/placeholder"
)

// holdPlaceholder makes a placeholder or shares another process's. The lock keeps one
// from removing it, and with it the mount, under the other's command.
func (g *guard) holdPlaceholder(path string) {
	for range 3 {
		_ = os.Mkdir(path, placeholder.Mode) // fails if the real thing is there
		if !placeholder.At(path) {
			return
		}
		dir := folderLock(path)
		_ = dir.RLock() // not every file system has locks
		if inPlace(dir) {
			g.placeholders = append(g.placeholders, dir)
			return
		}
		dir.Close()
	}
}

func folderLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

func inPlace(dir *flock.Flock) bool {
	held, _ := dir.Stat()
	now, err := os.Lstat(dir.Path())
	return err == nil && os.SameFile(held, now)
}

// releasePlaceholder closes a placeholder, and removes it unless a command still needs it.
func releasePlaceholder(dir *flock.Flock) {
	if unused, err := dir.TryLock(); (unused || err != nil) && inPlace(dir) {
		_ = syscall.Rmdir(dir.Path()) // fails if the user has put something in it
	}
	dir.Close()
}

// Sweep removes the placeholders that a killed process has left in a project.
func Sweep(project string) {
	for _, name := range append([]string{".git/hooks"}, settings...) {
		if path := filepath.Join(project, name); placeholder.At(path) {
			releasePlaceholder(folderLock(path))
		}
	}
}

// sweepScript is for a lifeline, with a guard's leftovers as its arguments. It lets
// the command die first, as a mount goes with its folder. Without flock it leaves all to [Sweep].
const sweepScript = `sleep 1; rm -rf -- "$1"; shift
for dir do [ -k "$dir" ] && (flock -n 9 && [ "$dir" -ef /dev/fd/9 ] && rmdir -- "$dir") 9< "$dir"; done`

func (g *guard) leftovers() []string {
	paths := []string{g.scratch}
	for _, dir := range g.placeholders {
		paths = append(paths, dir.Path())
	}
	return paths
}

// cover is a file or folder that a command sees, read-only, in another's place.
type cover struct{ source, target string }

func (g *guard) makeScratch() {
	if dir, err := os.MkdirTemp("", "lode-cover-"); err == nil {
		g.scratch, _ = filepath.Abs(dir) // without it there are no covers
	}
}

// hideFromGit makes git in the sandbox ignore the protected names of a project.
// It cannot remove them, so stash -u and clean -d would otherwise stop halfway.
// The covers lie outside the project. If they cannot be made, the protection still holds.
func (g *guard) hideFromGit(project string) {
	if g.scratch == "" {
		return
	}
	ignored, patterns := filepath.Join(g.scratch, "ignored"), ""
	if os.Mkdir(ignored, 0o755) != nil || os.WriteFile(filepath.Join(ignored, ".gitignore"), []byte("*\n"), 0o644) != nil {
		return
	}
	for _, name := range settings {
		if path := filepath.Join(project, name); placeholder.At(path) {
			g.covers = append(g.covers, cover{ignored, path})
		} else {
			patterns += "\n/" + name + "\n"
		}
	}
	exclude, extended := filepath.Join(project, ".git", "info", "exclude"), filepath.Join(g.scratch, "exclude")
	if patterns == "" {
		return
	}
	if own, ok := readPlain(exclude); ok && os.WriteFile(extended, []byte(own+patterns), 0o644) == nil {
		g.covers = append(g.covers, cover{extended, exclude})
	}
}

// excerpts makes a cover of each text. One of the project's own files stays as it is, or git would see a change.
func (g *guard) excerpts(texts map[string]string, project string) (covers []cover) {
	for i, path := range slices.Sorted(maps.Keys(texts)) {
		c := cover{filepath.Join(g.scratch, fmt.Sprint("excerpt", i)), trueName(path)}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || disk.Within(project, c.target) {
			continue
		}
		if g.scratch != "" && os.WriteFile(c.source, []byte(texts[path]), 0o600) == nil { // or else it stays hidden
			covers = append(covers, c)
		}
	}
	return covers
}

// readPlain reads a regular file of up to 1 MB, unless a symbolic link leads to it.
func readPlain(path string) (string, bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 || !isDirect(path) {
		return "", false
	}
	content, err := os.ReadFile(path)
	return string(content), err == nil
}

func isDirect(path string) bool { return slices.Contains(resolved([]string{path}), path) }
