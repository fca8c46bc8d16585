package index_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/index"
	listing "github.com/lode/lode/index/files"
)

// walruses gives each file the same word.
func walruses(names ...string) files {
	content := files{}
	for _, name := range names {
		content[name] = "walrus\n"
	}
	return content
}

func TestEverySourceOfGitsIgnoreRules(t *testing.T) {
	p := newRepository(t, walruses("tracked.out"))
	p.write(walruses("a.out", "keep.out", "sub/b.tmp", "sub/b.out", "b.tmp", "local.txt", "global.txt"))
	p.write(files{".gitignore": "*.out\n!keep.out\n", "sub/.gitignore": "*.tmp\n!b.out\n", ".git/info/exclude": "local.txt\n"})
	settings := p.at(t.TempDir())
	settings.write(files{"git/ignore": "global.txt\n"})
	t.Setenv("XDG_CONFIG_HOME", settings.root)
	p.finds("walrus", "tracked.out", "keep.out", "sub/b.out", "b.tmp")
}

func TestAnEditedIgnoreFileCountsAtOnce(t *testing.T) {
	inAndOutOfGit(t, nil, func(p project) {
		p.write(walruses("a.txt", "sub/b.txt"))
		for _, name := range []string{".gitignore", ".lodeignore", "sub/.gitignore", "sub/.lodeignore"} {
			p.write(files{name: "b.txt\n"})
			p.finds("walrus", "a.txt")
			p.write(files{name: ""})
			p.finds("walrus", "a.txt", "sub/b.txt")
		}
	})
}

func TestALodeignoreCountsThoughGitIgnoresIt(t *testing.T) {
	content := files{".gitignore": ".lodeignore\n", "sub/.lodeignore": "b.txt\n", "sub/a.txt": "walrus", "sub/b.txt": "walrus"}
	inAndOutOfGit(t, content, func(p project) { p.finds("walrus", "sub/a.txt") })
}

func TestFromASubfolder(t *testing.T) {
	p := newRepository(t, walruses("top.txt", "sub/a.txt", "sub/deep/b.txt", "sub/deep/hidden.txt"))
	p.write(walruses("sub/a.out", "build/made.txt"))
	p.write(files{".gitignore": "*.out\nbuild/\n", ".lodeignore": "/sub/deep/hidden.txt\n/a.txt\n"})
	p.at(p.path("sub")).finds("walrus", "a.txt", "deep/b.txt")
	p.at(p.path("sub/deep")).finds("walrus", "b.txt")
	p.at(p.path("build")).finds("walrus", "made.txt") // asked for by name, though ignored
}

func TestWorktrees(t *testing.T) {
	p := newRepository(t, walruses("a.txt"))
	beside := filepath.Join(t.TempDir(), "beside")
	p.git("worktree", "add", "--quiet", beside)
	p.git("worktree", "add", "--quiet", "trees/nested")
	p.finds("walrus", "a.txt")
	p.equal("skipped", reasons(p.update().Skipped), files{"trees/nested/": "nested worktree"})
	p.at(beside).finds("walrus", "a.txt")
	p.at(p.path("trees/nested")).finds("walrus", "a.txt")
}

func TestSubmodulesAndNestedRepositories(t *testing.T) {
	library := newRepository(t, files{"lib.txt": "walrus", ".gitignore": "*.out\n"})
	p := newRepository(t, walruses("a.txt"))
	p.git("submodule", "--quiet", "add", library.root, "module")
	p.commit()
	p.git("clone", "--quiet", library.root, "clone")
	p.write(walruses("module/new.txt", "module/x.out", "clone/x.out"))
	p.finds("walrus", "a.txt", "module/lib.txt", "module/new.txt", "clone/lib.txt")
	p.at(p.path("module")).finds("walrus", "lib.txt", "new.txt")

	p.git("submodule", "--quiet", "deinit", "--force", "module")
	p.finds("walrus", "a.txt", "clone/lib.txt")
}

func TestAFolderOfRepositories(t *testing.T) {
	p := newFolder(t, walruses("loose.txt", "one/a.txt", "one/excluded.txt"))
	one := p.at(p.path("one"))
	one.git("init", "--quiet")
	one.write(files{".git/info/exclude": "excluded.txt\n"})
	one.commit()
	one.git("worktree", "add", "--quiet", "../second")
	p.finds("walrus", "loose.txt", "one/a.txt")
}

func TestAFileInConflictAppearsOnce(t *testing.T) {
	p := newRepository(t, files{"a.txt": "walrus\n"})
	p.git("switch", "--quiet", "--create", "other")
	p.write(files{"a.txt": "walrus there\n"})
	p.commit()
	p.git("switch", "--quiet", "main")
	p.write(files{"a.txt": "walrus here\n"})
	p.commit()
	p.git("read-tree", "-m", "-u", "main~", "main", "other")
	p.equal("stages", strings.Count(p.git("ls-files", "--unmerged"), "a.txt"), 3)
	p.finds("walrus", "a.txt")
}

func TestWithoutGitInstalled(t *testing.T) {
	p := newRepository(t, files{"a.txt": "walrus", "a.out": "walrus", ".gitignore": "*.out\n"})
	t.Setenv("PATH", t.TempDir())
	if _, err := exec.LookPath("git"); err == nil {
		t.Fatal("git is still found")
	}
	p.finds("walrus", "a.txt")
}

func TestInsideAnotherRepositorysHook(t *testing.T) {
	other, p := newRepository(t, walruses("other.txt")), newRepository(t, walruses("a.txt"))
	t.Setenv("GIT_DIR", other.path(".git"))
	t.Setenv("GIT_WORK_TREE", other.root)
	p.finds("walrus", "a.txt")
}

func TestAnIndexInsideTheProjectLeavesItselfOut(t *testing.T) {
	inAndOutOfGit(t, walruses("a.txt"), func(p project) {
		p.opts.Dir = p.path("cache")
		p.update()
		status := p.update()
		p.equal("files and skipped", []int{status.Files, len(status.Skipped)}, []int{1, 0})
	})
}

func TestBadRoots(t *testing.T) {
	p := newFolder(t, walruses("home/user/a.txt"))
	home := p.path("home/user")
	t.Setenv("HOME", home)
	p.must(os.Symlink(home, p.path("link")))
	for root, want := range map[string]string{
		home: "--force", p.path("link"): "--force", "/": "--force",
		p.path("missing"): "no such folder", p.path("home/user/a.txt"): "not a folder",
	} {
		if _, err := index.Open(root, p.opts); !errors.Is(err, index.ErrBadRoot) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", root, err, want)
		}
	}
	p.opts.Force = true
	p.at(home).finds("walrus", "a.txt")
}

func TestUnignoredTakesOnlyTrackedFilesOfDependencies(t *testing.T) {
	p := newRepository(t, files{".gitignore": "*.log\n", ".env": "A=1", "node_modules/patched.js": "", "env/bin/kept.py": ""})
	p.write(files{"new.go": "", "a.log": "", "node_modules/installed.js": "", "env/pyvenv.cfg": "", "env/lib/a.py": ""})
	paths, err := listing.Unignored(t.Context(), p.root)
	p.must(err)
	slices.Sort(paths)
	p.equal("paths", strings.Join(paths, " "), ".env .gitignore env/bin/kept.py new.go node_modules/patched.js")
}
