package sandbox

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/disk/placeholder"
)

// standIn makes a placeholder or shares another process's. The lock keeps one
// from removing it, and with it the mount, under the other's command.
func (g *guard) standIn(path string) {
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

// leave closes a placeholder, and removes it unless a command still needs it.
func leave(dir *flock.Flock) {
	if unused, err := dir.TryLock(); (unused || err != nil) && inPlace(dir) {
		_ = syscall.Rmdir(dir.Path()) // fails if the user has put something in it
	}
	dir.Close()
}

// Sweep removes the placeholders that a killed process has left in a project.
func Sweep(project string) {
	for _, name := range append([]string{".git/hooks"}, settings...) {
		if path := filepath.Join(project, name); placeholder.At(path) {
			leave(folderLock(path))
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
