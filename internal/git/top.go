package git

import (
	"os"
	"path/filepath"
)

// Top returns the top of the work tree that holds dir, an absolute path, or "". It does not run git.
func Top(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}
