package index_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
)

func TestBranchSwitchRenameAndDelete(t *testing.T) {
	p := newRepository(t, files{"a.txt": "walrus", "b.txt": "walrus"})
	p.finds("walrus", "a.txt", "b.txt")

	p.git("switch", "--quiet", "--create", "other")
	p.git("mv", "a.txt", "c.txt")
	p.write(files{"b.txt": "badger"})
	p.commit()
	p.finds("walrus", "c.txt")
	p.finds("badger", "b.txt")

	p.git("switch", "--quiet", "main")
	p.finds("walrus", "a.txt", "b.txt")
	p.finds("badger")

	p.must(os.Remove(p.path("a.txt")))
	p.finds("walrus", "b.txt")
	p.must(os.Remove(p.path("b.txt")))
	p.finds("walrus")
	p.noticed()
}

// settle waits until the files are old enough for their times to be trusted.
func (p project) settle() {
	p.Helper()
	for range 500 {
		p.update()
		status, err := p.open().Status(p.Context())
		if p.must(err); status.Stale == 0 {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	p.Fatal("the index never counts as up to date")
}

func TestAnEditOfEqualSizeAndTime(t *testing.T) {
	p := newFolder(t, nil)
	for i := range 40 {
		word := []string{"walrus", "badger"}[i%2]
		p.write(files{"a.txt": word})
		p.must(os.Chtimes(p.path("a.txt"), time.Time{}, time.Unix(1e9, 0)))
		p.finds(word, "a.txt")
		if i%10 == 0 {
			p.settle()
		}
	}
}

func TestOnlyWhatChangedIsIndexedAgain(t *testing.T) {
	content := sources(5, 2)
	p := newFolder(t, content)
	p.equal("first", p.update().Updated, 5)
	p.write(content)
	p.equal("after saving without a change", p.update().Updated, 0)
	p.write(files{"part1.py": "walrus"})
	p.equal("after one edit", p.update().Updated, 1)
}

func TestAFileThatChangesWhileItIsIndexed(t *testing.T) {
	p := newFolder(t, files{"a.txt": "otter", "b.txt": ""})
	p.opts.Progress = func(string, int64, int64) {
		p.write(files{"b.txt": "walrus"})
		p.must(os.RemoveAll(p.path("a.txt")))
	}
	p.equal("bytes read", p.update().SourceBytes, int64(len("otter")+len("walrus")))
	p.opts.Progress = nil
	p.finds("walrus otter", "b.txt")
}

func TestAnyHistoryEqualsAFreshBuild(t *testing.T) {
	base := newFolder(t, nil).withVectors()
	// "lib" is a file at one time and a folder at another.
	name := rapid.SampledFrom([]string{"a.py", "b.py", "cache.py", "lib", "lib/a.py", "lib/queue.py", "notes.md", "lib.py"})
	content := rapid.OneOf(
		rapid.Custom(func(t *rapid.T) string {
			return source(rapid.IntRange(0, 30).Draw(t, "seed"), rapid.SampledFrom([]int{1, 3, 8, 150}).Draw(t, "functions"))
		}),
		rapid.SampledFrom([]string{"", "\n", "\x00binary", "retry the socket"}),
	)
	proptest.Check(t, 20, func(r *rapid.T) {
		p := base.at(t.TempDir())
		tracked := rapid.Bool().Draw(r, "git")
		if tracked {
			p.git("init", "--quiet")
		}
		vacate := func(name string) {
			if info, err := os.Stat(filepath.Dir(p.path(name))); err == nil && !info.IsDir() {
				p.must(os.Remove(filepath.Dir(p.path(name))))
			}
			p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
			p.must(os.RemoveAll(p.path(name)))
		}
		for range rapid.IntRange(4, 14).Draw(r, "steps") {
			target := name.Draw(r, "name")
			vacate(target)
			switch rapid.SampledFrom([]string{"write", "write", "write", "rename", "delete"}).Draw(r, "step") {
			case "write":
				p.write(files{target: content.Draw(r, "content")})
			case "rename":
				_ = os.Rename(p.path(name.Draw(r, "from")), p.path(target)) // a missing source makes it a deletion
			}
			if tracked && rapid.Bool().Draw(r, "stage") {
				p.git("add", "--all")
			}
			if rapid.IntRange(0, 3).Draw(r, "update") < 3 {
				p.update()
			}
		}
		for _, query := range []string{"retry the socket", "parse_duration cache queue"} {
			if err := p.differenceFromFresh(query); err != nil {
				r.Fatal(err)
			}
		}
	})
	base.noticed()
}

func TestManyEditsLeaveFewSegments(t *testing.T) {
	p := newFolder(t, sources(40, 40))
	fresh := p.update().IndexBytes
	for i := range 100 {
		p.write(files{fmt.Sprintf("part%d.py", i*7%40): source(100+i, 40)})
		size := p.update().IndexBytes
		if segments := len(p.stored("*.zap")); segments > 8 || size > 4*fresh {
			t.Fatalf("after %d edits: %d segments and %d bytes, from %d", i+1, segments, size, fresh)
		}
	}
	p.must(p.differenceFromFresh(strings.Join(vocabulary, " ")))
}

func TestDeletingMostFilesGivesTheSpaceBack(t *testing.T) {
	p := newFolder(t, sources(40, 100))
	before := p.update().IndexBytes
	for i := range 40 {
		if i%10 != 0 {
			p.must(os.Remove(p.path(fmt.Sprintf("part%d.py", i))))
		}
	}
	if after := p.update().IndexBytes; after > before/2 {
		t.Errorf("%d bytes, from %d", after, before)
	}
	p.must(p.differenceFromFresh("retry socket"))
}
