package index_test

import (
	"errors"
	"os"
	"testing"

	"github.com/lode/lode/index"
)

func (p project) walrusesAt(c index.Commit) ([]string, index.Status) {
	p.Helper()
	ix, err := index.OpenCommit(p.Context(), c, p.opts)
	p.must(err)
	defer ix.Close()
	snapshot, err := ix.Update(p.Context())
	p.must(err)
	defer snapshot.Close()
	results, err := search(p.Context(), ix, "walrus", nil)
	p.must(err)
	return pathsOf(results), snapshot.Status()
}

func TestCommitsAreReadWithoutAWorkTree(t *testing.T) {
	p := newRepository(t, walruses("a.txt", "src/b.txt", "src/odd\nname.txt"))
	p.write(files{"a.txt": "badger\n"})
	p.commit()
	bare := t.TempDir()
	p.git("clone", "--quiet", "--bare", ".", bare)
	p.write(files{"src/b.txt": "not committed"})

	for _, repository := range []string{p.root, bare} {
		found, _ := p.walrusesAt(index.Commit{Repository: repository, Revision: "main~"})
		p.equal("the first commit", found, []string{"a.txt", "src/b.txt", "src/odd\nname.txt"})
		found, status := p.walrusesAt(index.Commit{Repository: repository, Revision: "main"})
		p.equal("the second", found, []string{"src/b.txt", "src/odd\nname.txt"})
		p.equal("indexed for the second", status.Updated, 1)
		found, _ = p.walrusesAt(index.Commit{Repository: repository, Revision: "main", Folder: "src/"})
		p.equal("a folder", found, []string{"b.txt", "odd\nname.txt"})
	}
	p.equal("the work tree", p.git("status", "--porcelain"), "M src/b.txt")
}

func TestWhatIsSkippedInACommit(t *testing.T) {
	p := newRepository(t, files{"a.txt": "walrus", ".env": "walrus", "hidden.txt": "walrus", ".lodeignore": "hidden.txt", "lost.txt": "lost walrus"})
	p.must(os.Symlink("a.txt", p.path("link")))
	p.commit()
	blob := p.git("rev-parse", "main:lost.txt")
	p.must(os.Remove(p.path(".git/objects/" + blob[:2] + "/" + blob[2:])))
	found, status := p.walrusesAt(index.Commit{Repository: p.root, Revision: "main"})
	p.equal("found", found, []string{"a.txt"})
	p.equal("skipped", reasons(status.Skipped), files{".env": "secret", "link": "symbolic link", "lost.txt": "unreadable"})
}

func TestBadCommits(t *testing.T) {
	p := newRepository(t, walruses("a.txt"))
	for _, c := range []index.Commit{
		{Repository: p.root, Revision: "missing"}, {Repository: p.root, Revision: "--help"},
		{Repository: p.root, Revision: "main", Folder: "missing"}, {Repository: t.TempDir(), Revision: "main"},
	} {
		if _, err := index.OpenCommit(t.Context(), c, p.opts); !errors.Is(err, index.ErrBadRoot) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
