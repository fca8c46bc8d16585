package files

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode/lode/internal/git"
)

// trail is where a lister went: the folders that it read itself, and those that it asked git about. It probed the
// paths that a .lodeignore names, whose folders may be ignored.
type trail struct{ read, asked, probed sync.Map }

func (t *trail) noteProbed(path string) {
	if t != nil {
		t.probed.Store(path, true)
	}
}

func (t *trail) noteRead(dir string) {
	if t != nil {
		t.read.Store(dir, true)
	}
}

func (t *trail) noteAsked(dir string) {
	if t != nil {
		t.asked.Store(dir, true)
	}
}

// Marks are the states of a few files outside the watched folders, by absolute
// path. Looking at them at each query is simpler than watching for files that
// may not exist yet.
type Marks map[string]uint64

// markOf is 0 if a further change might not show.
func markOf(path string) uint64 {
	var st unix.Stat_t
	switch err := unix.Stat(path, &st); {
	case err != nil:
		return 1
	case st.Mode&unix.S_IFMT != unix.S_IFREG: // only which one it is counts
		return st.Ino<<16 ^ uint64(st.Mode) | 1<<63
	}
	return stampOf(&st, time.Now())
}

// Add notes the present state of the file whose path has these elements.
func (m Marks) Add(elements ...string) {
	path := filepath.Join(elements...)
	m[path] = markOf(path)
}

// Hold reports that none of the files has changed since it was added.
func (m Marks) Hold() bool {
	for path, mark := range m {
		if mark == 0 || markOf(path) != mark {
			return false
		}
	}
	return true
}

// isRuleFile reports a name whose file can change which folders count.
func isRuleFile(name string) bool {
	return name == ".gitignore" || name == lodeIgnore || name == ".git" || isMarker(name)
}

// coverage is all that a listing rests on. Folders are named as a lister does.
type coverage struct {
	root    string
	folders map[string]bool
	sources Marks
	unsure  bool
}

// cover watches whatever could change entries, and reports whether all of that was watched already.
func (w *Watch) cover(ctx context.Context, t *trail, entries []Entry) (bool, error) {
	c := coverageOf(ctx, w.root, t, entries)
	added, err := w.events.watchOnly(c.root, c.folders)
	same := maps.Equal(c.sources, w.sources)
	w.sources = c.sources
	return same && !added && !c.unsure, err
}

func coverageOf(ctx context.Context, root Folder, t *trail, entries []Entry) coverage {
	c := coverage{root: string(root), folders: map[string]bool{}, sources: Marks{}}
	for dir := c.root; dir != "/"; {
		c.sources.Add(dir)
		dir = filepath.Dir(dir)
		for _, name := range []string{".git", ".gitignore", lodeIgnore} {
			c.sources.Add(dir, name)
		}
	}
	for _, e := range entries {
		if strings.HasSuffix(e.Path, "/") { // left out, for as long as what marks it stays
			c.folders[e.Path] = true
			if path.Base(e.Path) == "Pods" { // git names only files, so its marker is one
				c.sources.Add(c.root, e.Path, "Pods.xcodeproj/project.pbxproj")
			}
		} else if e.Skip == Symlink && isRuleFile(path.Base(e.Path)) {
			c.sources.Add(c.root, e.Path)
		}
	}
	for dir := range t.read.Range {
		c.folders[dir.(string)] = true
	}
	for probed := range t.probed.Range {
		for name := probed.(string); name != "."; name = path.Dir(name) {
			c.sources.Add(c.root, name)
		}
	}
	var repositories []string
	for dir := range t.asked.Range {
		c.addGitSources(ctx, dir.(string))
		if !c.folders[dir.(string)] {
			c.folders[dir.(string)], repositories = true, append(repositories, dir.(string))
		}
	}
	for _, dir := range repositories {
		c.addRepository(ctx, dir)
	}
	for _, e := range entries {
		dir, _ := path.Split(e.Path)
		_, probed := t.probed.Load(e.Path)
		c.unsure = c.unsure || !c.folders[dir] && !probed
	}
	return c
}

func (c *coverage) addGitSources(ctx context.Context, dir string) {
	sources, err := git.ListingSources(ctx, filepath.Join(c.root, dir))
	c.unsure = c.unsure || err != nil // what would make git work again is not known
	for _, source := range sources {
		if _, ok := c.sources[source]; !ok {
			c.sources.Add(source)
		}
	}
}

// addRepository adds the folders that git would list a new file in. Its listing
// does not tell: an empty folder is not in it.
func (c *coverage) addRepository(ctx context.Context, top string) {
	names, _ := git.IgnoredFolders(ctx, filepath.Join(c.root, top)) // without them, more is watched
	ignored := map[string]bool{}
	for _, name := range names {
		ignored[top+name] = true
	}
	var walk func(dir string, rules *ignoreRules)
	walk = func(dir string, rules *ignoreRules) {
		c.folders[dir] = true
		children, _ := os.ReadDir(filepath.Join(c.root, dir))
		if hasChild(children, func(name string) bool { return name == lodeIgnore }) {
			content, _ := Folder(c.root).Read(dir + lodeIgnore)
			rules = rules.with(dir, lodeIgnore, content)
		}
		for _, child := range children {
			switch name, below := child.Name(), dir+child.Name()+"/"; {
			case name == ".git" && dir != top: // it may be about to become a repository
				c.sources.Add(c.root, below, "HEAD")
				c.sources.Add(c.root, below, "objects")
			case name == ".git" || !child.IsDir() || ctx.Err() != nil:
			case !c.folders[below] && !ignored[below] && !rules.ignores(dir+name, true) && (!holdsDependencies(name) || rules.bringsIn(dir+name, true)):
				walk(below, rules)
			}
		}
	}
	if top == "" {
		walk(top, Folder(c.root).rulesAbove())
	} else {
		walk(top, nil)
	}
}
