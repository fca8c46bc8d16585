package index

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/lode/lode/internal/git"
)

// lister finds a folder's files. Inside a repository it asks git, which alone
// knows every source of ignore rules; elsewhere it walks, honouring .gitignore.
// Folders are named relative to root, with a slash at the end.
type lister struct {
	root    string
	pending sync.WaitGroup
	workers chan struct{}

	mu      sync.Mutex
	entries []entry
}

func (l *lister) run(ctx context.Context) error {
	l.workers = make(chan struct{}, 8)
	if gitTop(l.root) == "" || !l.askGit(ctx, "") {
		l.walk(ctx, "", nil)
	}
	l.pending.Wait()
	if len(l.entries) > MaxFiles {
		return tooManyFiles(l.root)
	}
	return ctx.Err()
}

// add reports whether there is room for more.
func (l *lister) add(entries ...entry) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, entries...)
	return len(l.entries) <= MaxFiles
}

// fork runs work on another goroutine if one is free.
func (l *lister) fork(work func()) {
	select {
	case l.workers <- struct{}{}:
		l.pending.Go(func() {
			work()
			<-l.workers
		})
	default:
		work()
	}
}

// askGit reports false if git cannot list dir, or ignores dir as a whole.
func (l *lister) askGit(ctx context.Context, dir string) bool {
	absolute := filepath.Join(l.root, dir)
	// A .lodeignore counts even if it is ignored itself.
	out, err := git.Output(ctx, absolute, "ls-files", "-z", "--stage", "--others", "--exclude-standard", "--exclude=!"+lodeIgnore, "-t")
	if err != nil {
		return false
	}
	if len(out) == 0 {
		_, err := git.Output(ctx, absolute, "check-ignore", "-q", ".")
		return err != nil || gitTop(absolute) == absolute
	}
	found := make([]entry, 0, len(out)/80)
	for line := range strings.SplitSeq(string(out[:len(out)-1]), "\x00") {
		// An untracked file is "? path", any other "H mode hash stage\tpath".
		name := line[2:]
		if line[0] != '?' {
			if _, name, _ = strings.Cut(line, "\t"); strings.HasPrefix(line[2:], "160000") {
				name += "/" // a submodule
			}
		}
		switch {
		case name == "./" || name == ".//":
		case strings.HasSuffix(name, "/"):
			l.fork(func() { l.enter(ctx, dir+name, nil) })
		default:
			found = append(found, entry{path: dir + name})
		}
	}
	l.add(found...)
	return true
}

// enter lists a folder that may be a repository of its own.
func (l *lister) enter(ctx context.Context, dir string, rules *ignoreRules) {
	if info, err := os.Lstat(filepath.Join(l.root, dir)); err != nil || !info.IsDir() {
		return
	}
	switch dotGit := filepath.Join(l.root, dir, ".git"); {
	case l.isOwnWorktree(dotGit):
		l.add(entry{path: dir, skip: worktree})
	case gitTop(filepath.Dir(dotGit)) != filepath.Dir(dotGit) || !l.askGit(ctx, dir):
		l.walk(ctx, dir, rules)
	}
}

// isOwnWorktree reports a second checkout of a repository that is being listed already.
func (l *lister) isOwnWorktree(dotGit string) bool {
	common := commonDir(dotGit)
	if common == dotGit || common == "" {
		return false
	}
	top := gitTop(l.root)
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

func (l *lister) walk(ctx context.Context, dir string, rules *ignoreRules) {
	if children, ok := l.readDir(ctx, dir); ok {
		l.visit(ctx, dir, children, rules)
	}
}

func (l *lister) readDir(ctx context.Context, dir string) (children []fs.DirEntry, ok bool) {
	if ctx.Err() != nil {
		return nil, false
	}
	// os.Open would spend five more system calls on finding that a folder cannot be polled.
	fd, err := syscall.Open(l.root+"/"+dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err == nil {
		f := os.NewFile(uintptr(fd), l.root+"/"+dir)
		children, err = f.ReadDir(-1)
		f.Close()
	}
	if err != nil && dir != "" {
		l.add(entry{path: dir, skip: unreadable})
	}
	return children, err == nil
}

func (l *lister) visit(ctx context.Context, dir string, children []fs.DirEntry, rules *ignoreRules) {
	for _, name := range []string{".gitignore", lodeIgnore} {
		if hasChild(children, func(child string) bool { return child == name }) {
			content, _ := folder(l.root).read(dir + name)
			rules = rules.with(dir, content)
		}
	}
	found := make([]entry, 0, len(children))
	var folders []string
	for _, child := range children {
		switch path := dir + child.Name(); {
		case child.Name() == ".git" || child.Name() != lodeIgnore && rules.ignores(path, child.IsDir()):
		case !child.IsDir():
			found = append(found, entry{path: path})
		case holdsDependencies(child.Name()):
			found = append(found, entry{path: path + "/", skip: dependencies})
		default:
			folders = append(folders, path+"/")
		}
	}
	if !l.add(found...) {
		return
	}
	for _, dir := range folders {
		l.fork(func() {
			switch children, ok := l.readDir(ctx, dir); {
			case !ok:
			case hasChild(children, marksDependencies):
				l.add(entry{path: dir, skip: dependencies})
			case hasChild(children, func(child string) bool { return child == ".git" }):
				l.enter(ctx, dir, rules)
			default:
				l.visit(ctx, dir, children, rules)
			}
		})
	}
}

func hasChild(children []fs.DirEntry, named func(string) bool) bool {
	return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return named(child.Name()) })
}
