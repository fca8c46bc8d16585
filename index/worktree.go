package index

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/lode/lode/internal/git"
)

// isOwnWorktree reports a second checkout of a repository that is being listed already.
func (l *lister) isOwnWorktree(dotGit string) bool {
	common := commonDir(dotGit)
	if common == dotGit || common == "" {
		return false
	}
	top := git.Top(l.root)
	return top != "" && common == commonDir(filepath.Join(top, ".git")) ||
		filepath.Base(common) == ".git" && strings.HasPrefix(common, l.root+"/")
}

// commonDir follows a .git file to the folder that all of a repository's worktrees share.
func commonDir(dotGit string) string {
	info, err := os.Stat(dotGit)
	if err != nil {
		return ""
	}
	if info.IsDir() {
		return dotGit
	}
	pointer, _ := folder(filepath.Dir(dotGit)).read(".git")
	target := strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:"))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(dotGit), target)
	}
	if filepath.Base(filepath.Dir(target)) == "worktrees" {
		target = filepath.Dir(filepath.Dir(target))
	}
	target, _ = filepath.EvalSymlinks(target)
	return target
}
