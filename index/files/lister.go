package files

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/parallel"
)

// lister finds a folder's files. Inside a repository it asks git, which alone
// knows every source of ignore rules; elsewhere it walks, honouring .gitignore.
// Folders are named relative to root, with a slash at the end.
type lister struct {
	root    string
	pending parallel.Group
	workers chan struct{}
	trail   *trail // may be nil

	mu        sync.Mutex
	found     [][]Entry
	untracked [][]Entry // as git names them: not yet looked at, and from dependency folders too
	count     int
	// repositories are the folders that git has listed.
	repositories []string
}

func (l *lister) run(ctx context.Context) error {
	l.workers = make(chan struct{}, parallel.Workers())
	if git.Top(l.root) == "" || !l.askGit(ctx, "") {
		l.visit(ctx, "", nil, false)
	}
	l.pending.Wait()
	l.bringIn(ctx)
	if l.count > MaxFiles {
		return tooManyFiles(l.root)
	}
	return ctx.Err()
}

// add reports whether there is room for more.
func (l *lister) add(entries []Entry) bool { return l.addTo(&l.found, entries) }

func (l *lister) addTo(list *[][]Entry, entries []Entry) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	*list, l.count = append(*list, entries), l.count+len(entries)
	return l.count <= MaxFiles
}

func (l *lister) all() []Entry { return slices.Concat(slices.Concat(l.found, l.untracked)...) }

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

// askGit reports false if git cannot list dir, or ignores dir as a whole. The
// tracked files are looked at while git is still searching for the others.
func (l *lister) askGit(ctx context.Context, dir string) bool {
	l.trail.noteAsked(dir)
	absolute := filepath.Join(l.root, dir)
	var untracked []byte
	var untrackedErr error
	var searching parallel.Group
	searching.Go(func() { // a .lodeignore counts even if it is ignored itself
		untracked, untrackedErr = git.Output(ctx, absolute, "ls-files", "-z", "--others", "--exclude-standard", "--exclude=!"+lodeIgnore)
	})
	tracked, err := git.Output(ctx, absolute, "ls-files", "-z", "--stage")
	found, repositories := parseListing(dir, string(tracked), true)
	if err == nil {
		err = Folder(l.root).stat(found)
	}
	searching.Wait()
	if err != nil || untrackedErr != nil {
		return false
	}
	if len(tracked)+len(untracked) == 0 {
		_, err := git.Output(ctx, absolute, "check-ignore", "-q", ".")
		return err != nil || git.Top(absolute) == absolute
	}
	others, nested := parseListing(dir, string(untracked), false)
	l.add(found)
	l.addTo(&l.untracked, others)
	l.mu.Lock()
	l.repositories = append(l.repositories, dir)
	l.mu.Unlock()
	for _, dir := range append(repositories, nested...) {
		l.fork(func() { l.enter(ctx, dir, nil) })
	}
	return true
}

// parseListing reads the output of ls-files. A staged line is "mode hash stage\tpath".
func parseListing(dir, listing string, staged bool) (files []Entry, repositories []string) {
	files = make([]Entry, 0, strings.Count(listing, "\x00"))
	for line := range strings.SplitSeq(listing, "\x00") {
		name := line
		if staged {
			_, name, _ = strings.Cut(line, "\t")
			if strings.HasPrefix(line, "160000") {
				name += "/" // a submodule
			}
		}
		switch {
		case name == "" || name == "./" || name == ".//":
		case strings.HasSuffix(name, "/"):
			repositories = append(repositories, dir+name)
		default:
			files = append(files, Entry{Path: dir + name, Size: unknownSize})
		}
	}
	return files, repositories
}

// enter lists a folder that may be a repository of its own.
func (l *lister) enter(ctx context.Context, dir string, rules *ignoreRules) {
	if info, err := os.Lstat(filepath.Join(l.root, dir)); err != nil || !info.IsDir() {
		return
	}
	switch dotGit := filepath.Join(l.root, dir, ".git"); {
	case l.isOwnWorktree(dotGit):
		l.add([]Entry{{Path: dir, Skip: Worktree}})
	case git.Top(filepath.Dir(dotGit)) != filepath.Dir(dotGit) || !l.askGit(ctx, dir):
		l.visit(ctx, dir, rules, false)
	}
}

// visit lists a folder and, if it was come upon and not asked for, first sees what kind it is.
func (l *lister) visit(ctx context.Context, dir string, rules *ignoreRules, cameUpon bool) {
	if ctx.Err() != nil {
		return
	}
	// os.Open would spend five more system calls on finding that a folder cannot be polled.
	fd, err := syscall.Open(l.root+"/"+dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	var children []fs.DirEntry
	if err == nil {
		f := os.NewFile(uintptr(fd), l.root+"/"+dir)
		defer f.Close()
		children, err = f.ReadDir(-1)
	}
	switch {
	case err != nil && dir != "":
		l.add([]Entry{{Path: dir, Skip: Unreadable}})
	case cameUpon && isDependencies(dir, children) && !rules.bringsIn(dir[:len(dir)-1], true):
		l.add([]Entry{{Path: dir, Skip: Dependencies}})
	case cameUpon && hasChild(children, func(child string) bool { return child == ".git" }):
		l.enter(ctx, dir, rules)
	default:
		l.take(ctx, dir, fd, children, rules)
	}
}

// take adds the children of the open folder fd.
func (l *lister) take(ctx context.Context, dir string, fd int, children []fs.DirEntry, rules *ignoreRules) {
	l.trail.noteRead(dir)
	for _, name := range []string{".gitignore", lodeIgnore} {
		if hasChild(children, func(child string) bool { return child == name }) {
			content, _ := Folder(l.root).Read(dir + name)
			rules = rules.with(dir, name, content)
		}
	}
	found, now := make([]Entry, 0, len(children)), time.Now()
	var folders []string
	for _, child := range children {
		switch path := dir + child.Name(); {
		case child.Name() == ".git" || child.Name() != lodeIgnore && rules.ignores(path, child.IsDir()):
		case !child.IsDir():
			found = append(found, Entry{Path: path})
			found[len(found)-1].stat(fd, child.Name(), now)
		case holdsDependencies(child.Name()) && !rules.bringsIn(path, true):
			found = append(found, Entry{Path: path + "/", Skip: Dependencies})
		default:
			folders = append(folders, path+"/")
		}
	}
	if l.add(found) {
		for _, dir := range folders {
			l.fork(func() { l.visit(ctx, dir, rules, true) })
		}
	}
}

func hasChild(children []fs.DirEntry, named func(string) bool) bool {
	return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return named(child.Name()) })
}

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
	pointer, _ := Folder(filepath.Dir(dotGit)).Read(".git")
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

// Unignored lists the files in the absolute folder root that git does not
// ignore, whether or not an index would take them: secrets, links and binary
// files too. Of dependency and cache folders it gives only tracked files. The
// paths are in no order, and some may be gone.
func Unignored(ctx context.Context, root string) ([]string, error) {
	l := lister{root: root}
	if err := l.run(ctx); err != nil {
		return nil, err
	}
	marked := markedFolders(slices.SortedFunc(slices.Values(l.all()), ByPath))
	inDependencies := func(file string) bool {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if marked[dir+"/"] || holdsDependencies(path.Base(dir)) {
				return true
			}
		}
		return false
	}
	untracked := slices.DeleteFunc(slices.Concat(l.untracked...), func(e Entry) bool { return inDependencies(e.Path) })
	var paths []string
	for _, e := range append(slices.Concat(l.found...), untracked...) {
		if !strings.HasSuffix(e.Path, "/") {
			paths = append(paths, e.Path)
		}
	}
	return paths, nil
}
