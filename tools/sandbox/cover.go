package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/lode/lode/internal/disk/placeholder"
)

// cover is a file or folder that a command sees, read-only, in another's place.
type cover struct{ source, target string }

// hideFromGit makes git in the sandbox ignore the protected names of a project.
// It cannot remove them, so stash -u and clean -d would otherwise stop halfway.
// The covers lie outside the project. If they cannot be made, the protection still holds.
func (g *guard) hideFromGit(project string) {
	var err error
	if g.scratch, err = os.MkdirTemp("", "lode-cover-"); err != nil {
		return
	}
	if g.scratch, err = filepath.Abs(g.scratch); err != nil {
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
