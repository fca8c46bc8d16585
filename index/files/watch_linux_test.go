package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// watchedProject is a folder that stays watched, as in a server.
type watchedProject struct {
	*testing.T
	*Watch
	top     string
	notices []string
}

// newWatched runs script in a new folder, and watches the folder below that.
func newWatched(t *testing.T, script, below string) *watchedProject {
	testenv.ForgetGitSettings(t)
	p := &watchedProject{T: t, top: t.TempDir()}
	if !tellsAllChanges(p.top) {
		testenv.Need(t, "a local file system", fmt.Errorf("%s is on another", p.top))
	}
	outside := t.TempDir()
	t.Setenv("OUT", outside)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(outside, "gitconfig"))
	p.sh(script)
	p.Watch = Folder(filepath.Join(p.top, below)).Watch(func(s string) { p.notices = append(p.notices, s) })
	t.Cleanup(p.Close)
	return p
}

func (p *watchedProject) sh(script string) {
	p.Helper()
	testenv.Git(p.T, p.top, "-c", "alias.run=!set -e; "+script, "run")
}

func (p *watchedProject) listing() []Entry {
	p.Helper()
	entries, err := p.List(p.Context())
	if err != nil {
		p.Fatal(err)
	}
	return entries
}

// settle waits until the listing is one that was kept.
func (p *watchedProject) settle() {
	p.Helper()
	for range 200 {
		if a, b := p.listing(), p.listing(); &a[0] == &b[0] {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	p.Fatalf("the listing is never kept; notices: %q", p.notices)
}

func (p *watchedProject) staleness() error { return staleness(p.T, p.root, p.List) }

func TestAWatchMissesNoChange(t *testing.T) {
	const repository = "git init -qb main; mkdir -p src/deep empty/inner logs build/sub; echo a >src/deep/a.txt; echo b >b.txt; echo l >logs/x.log; " +
		"echo o >build/sub/o.txt; printf '*.log\\nbuild/\\n' >.gitignore; git add .; git commit -qm one; echo u >src/untracked.txt; "
	const plain = "mkdir -p src/deep empty build; echo a >src/deep/a.txt; echo o >build/o.txt; echo build/ >.gitignore; "
	for _, c := range []struct {
		name, setUp, below string
		steps              []string // each must change the listing
	}{
		{"files and folders", plain, "", []string{
			"echo z >src/deep/a.txt", "echo n >empty/n.txt", "mkdir -p new/a/b; echo n >new/a/b/n.txt", "echo m >>new/a/b/n.txt", "mv new old", "echo k >>old/a/b/n.txt",
			"mv old $OUT", "mv $OUT/old back", "rm back/a/b/n.txt", ": >.gitignore", "echo p >>build/o.txt", "touch build/pyvenv.cfg", "rm build/pyvenv.cfg", "echo q >>build/o.txt"}},
		{"folders that git does not list", repository, "", []string{
			"echo n >empty/inner/n.txt", "echo n >logs/n.txt", "git add -f build/sub/o.txt", "echo p >>build/sub/o.txt", "git rm -qf --cached build/sub/o.txt",
			": >.gitignore", "echo n >build/sub/n.txt", "rm b.txt; mkdir -p b.txt/c", "echo n >b.txt/c/n.txt"}},
		{"a folder whose content is ignored", repository + "printf 'logs/*\\n!logs/keep.txt\\n' >.gitignore", "", []string{"echo k >logs/keep.txt"}},
		{"branches", repository, "", []string{"git switch -qc other; git mv src lib; git commit -qm two", "git switch -q main", "echo z >src/deep/a.txt"}},
		{"git's own rules", repository, "", []string{
			"mkdir -p .git/info; echo untracked.txt >.git/info/exclude", "rm -r .git/info", "echo untracked.txt >$OUT/rules; git config --file $OUT/gitconfig core.excludesFile $OUT/rules",
			": >$OUT/rules", "echo untracked.txt >$OUT/more; git config core.excludesFile $OUT/more", "git add -f src/untracked.txt"}},
		{"rules above the folder", repository, "src", []string{"echo deep/ >.lodeignore", "rm .lodeignore", "echo untracked.txt >.gitignore", "echo z >src/deep/a.txt", "rm -rf .git"}},
		{"a repository within", repository + "git init -q inner; mkdir inner/e; echo i >inner/i.txt", "", []string{"echo n >inner/e/n.txt", "mkdir -p inner/.git/info; echo i.txt >inner/.git/info/exclude"}},
		{"a linked worktree", repository + "git worktree add -q second; echo u >second/u.txt", "second", []string{"mkdir -p .git/info; echo u.txt >.git/info/exclude", "git -C second add -f u.txt"}},
		{"a hard link", plain + "ln src/deep/a.txt $OUT/a.txt", "", []string{"echo z >>$OUT/a.txt"}},
		{"the folder above is replaced", plain, "src/deep", []string{"mv src old; mkdir -p src/deep; echo n >src/deep/n.txt", "echo m >>src/deep/n.txt"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newWatched(t, c.setUp, c.below)
			for _, step := range c.steps {
				p.settle()
				before := p.listing()
				p.sh(step)
				if slices.Equal(before, p.listing()) {
					t.Errorf("after %s: the listing is as before", step)
				} else if err := p.staleness(); err != nil {
					t.Errorf("after %s: %v", step, err)
				}
			}
		})
	}
}

func TestAWatchFollowsAnyHistory(t *testing.T) {
	testenv.Slow(t, "it replays long histories")
	place := rapid.SampledFrom([]string{"a", "b", "a/b", "a/c", "b/a/c"})
	step := rapid.SampledFrom([]string{
		"mkdir -p %s", "echo x >>%s/f.txt", "echo x >>%s/f.txt", "echo x >>%s/f.log", "rm -rf %s", "mv %s %s", "echo %s >.gitignore", "echo %s >.lodeignore",
		"echo '*.log' >%s/.gitignore", "git add -f %s", "git init -q %s", "touch %s/CACHEDIR.TAG", "ln -s ../%s %s",
	})
	proptest.Check(t, 10, func(r *rapid.T) {
		p := newWatched(t, "mkdir -p a/b b; echo x >kept.txt; "+rapid.SampledFrom([]string{"git init -q", "git init -q", ":"}).Draw(r, "start"), "")
		for range 10 {
			p.settle()
			command := step.Draw(r, "step")
			for strings.Contains(command, "%s") {
				command = strings.Replace(command, "%s", place.Draw(r, "place"), 1)
			}
			p.sh("(" + command + ") || :")
			if err := p.staleness(); err != nil {
				r.Fatalf("after %s: %v", command, err)
			}
		}
	})
}

func TestAWatchLeavesIgnoredFoldersAlone(t *testing.T) {
	p := newWatched(t, "git init -q; mkdir -p src build/x node_modules/y left/z; echo a >src/a.txt; touch build/x/o; echo build >.gitignore; echo left >.lodeignore", "")
	p.settle()
	if n := len(p.events.watches); n != 2 {
		t.Errorf("%d folders are watched, want the root and src", n)
	}
}

func TestAWatchWhoseQueueOverflows(t *testing.T) {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	size, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if size == 0 || size > 1<<17 {
		t.Skip("the queue is too long to fill quickly")
	}
	p := newWatched(t, "touch 0 1", "")
	p.settle()
	for i := range size + 1 {
		if err := os.Chmod(filepath.Join(p.top, strconv.Itoa(i%2)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	p.sh("mkdir unseen")
	p.settle()
	p.sh("echo a >unseen/a.txt")
	if err := p.staleness(); err != nil {
		t.Error(err)
	}
}

func TestAWatchGivesUp(t *testing.T) {
	limit := maxFolders
	defer func() { maxFolders = limit }()
	maxFolders = func() int { return 2 }
	p := newWatched(t, "mkdir a; echo a >a/a.txt", "")
	p.settle()
	for _, step := range []string{"mkdir b", "echo b >b/b.txt"} {
		p.sh(step)
		if err := p.staleness(); err != nil {
			t.Error(err)
		}
	}
	if len(p.notices) != 1 || !strings.Contains(p.notices[0], "max_user_watches") {
		t.Errorf("notices: %q", p.notices)
	}
	if tellsAllChanges("/proc") {
		t.Error("/proc changes with no event, and counts as a local file system")
	}
}
