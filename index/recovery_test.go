package index_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/retrieve"
)

func TestKilledAtAnyPointOfAnUpdate(t *testing.T) {
	testenv.Slow(t, "it kills an update many times")
	p := newFolder(t, sources(12, 6)).withVectors()
	p.update()
	random := rand.New(rand.NewPCG(1, 2))
	// The window in which the kill falls follows the update's length, so that it covers all of it on any machine.
	window, committed := 5*time.Millisecond, 0
	for kills, round := 0, 0; kills < 200; round++ {
		if round == 2000 {
			t.Fatalf("only %d kills came before the update's end", kills)
		}
		name, marker := fmt.Sprintf("part%d.py", random.IntN(12)), fmt.Sprintf("walrus%d", round)
		p.must(os.RemoveAll(p.path(fmt.Sprintf("part%d.py", random.IntN(12)))))
		p.write(files{name: source(round, 6) + marker + " = 1\n"})
		manifest := p.stored("manifest")[0]
		before, err := os.Stat(manifest)
		p.must(err)

		c := p.start(job{})
		_, err = c.out.ReadByte()
		p.must(err)
		time.Sleep(time.Duration(random.Int64N(int64(window))))
		p.must(c.Process.Kill())
		if _, finished := c.wait(); finished {
			window -= window / 10
			continue
		}
		kills, window = kills+1, window+window/50
		if after, err := os.Stat(manifest); err == nil && !os.SameFile(before, after) {
			committed++
		}

		if !slices.ContainsFunc(p.search(marker), func(r retrieve.Result) bool { return r.Path == name && strings.Contains(r.Text, marker) }) {
			t.Fatalf("kill %d: the edit is not found", kills)
		}
		p.must(p.differenceFromFresh("retry socket " + marker))
	}
	t.Logf("%d kills came before the commit, and %d after", 200-committed, committed)
	p.noticed()
	p.write(files{"last.py": "pass"})
	p.update()
	p.equal("files left behind", p.stored("draft-*"), []string(nil))
}

func TestAFullDisk(t *testing.T) {
	p := newFolder(t, sources(3, 20)).withVectors()
	for _, limit := range []uint64{1, 1000} { // before the first index, and after it
		p.write(files{"new.py": source(int(limit), 20) + "walrus = 1\n"})
		if result := p.inChild(job{Query: "walrus", FileLimit: limit}); !strings.Contains(result.Error, "cannot write the index in "+p.opts.Dir) {
			t.Errorf("limit %d: %+v", limit, result)
		}
		p.equal("files left behind", p.stored("draft-*"), []string(nil))
		p.must(p.differenceFromFresh("walrus socket"))
		p.noticed()
	}

	p.write(files{"new.py": "walrus = 2\n"})
	result := p.inChild(job{Query: "walrus", FileLimit: 13_000}) // room for all but the vectors
	if len(result.Results) != 1 || len(result.Notices) != 1 || !strings.Contains(result.Notices[0], "BM25 only") {
		t.Errorf("got %+v", result)
	}
	p.must(p.differenceFromFresh("walrus socket"))
}

func TestDamagedFiles(t *testing.T) {
	damages := map[string]func([]byte) []byte{
		"deleted":     nil,
		"emptied":     func([]byte) []byte { return nil },
		"truncated":   func(b []byte) []byte { return b[:len(b)/2] },
		"extended":    func(b []byte) []byte { return append(b, 0) },
		"zeroed":      func(b []byte) []byte { return make([]byte, len(b)) },
		"overwritten": func(b []byte) []byte { return slices.Concat(b[:len(b)/2], []byte{^b[len(b)/2]}, b[len(b)/2+1:]) },
	}
	// Large files are checked in another way than small ones.
	for size, content := range map[string]files{"small": sources(3, 3), "large": {"a.txt": source(1, 3), "words.txt": distinctWords(30_000), "notes.md": strings.Repeat("# Retry\nsocket\n", 800)}} {
		p := newFolder(t, content).withVectors()
		want := p.search("retry socket")
		for _, pattern := range []string{"manifest", "*.zap", "*.table", "*.vectors"} {
			for name, damage := range damages {
				if size == "large" && name != "overwritten" {
					continue
				}
				for _, path := range p.stored(pattern) {
					data, err := os.ReadFile(path)
					if p.must(err); damage == nil {
						p.must(os.Remove(path))
					} else {
						p.must(os.WriteFile(path, damage(data), 0o600))
					}
				}
				p.equal(size+" "+pattern+" "+name, p.search("retry socket"), want)
				if pattern == "*.vectors" || pattern == "manifest" && damage == nil {
					p.noticed()
				} else {
					p.noticed("rebuilding the index")
				}
			}
		}
	}
}

func distinctWords(count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, "w%x\n", crc32.ChecksumIEEE(fmt.Append(nil, i)))
	}
	return b.String()
}

func TestAnotherVersionsIndex(t *testing.T) {
	p := newFolder(t, walruses("a.txt"))
	p.update()
	manifest := []byte("lode index 0\n")
	sum := crc32.ChecksumIEEE(manifest)
	p.must(os.WriteFile(p.stored("manifest")[0], append(manifest, byte(sum), byte(sum>>8), byte(sum>>16), byte(sum>>24)), 0o600))
	p.finds("walrus", "a.txt")
	p.noticed("another version")
}

func TestAnInterruptedRebuildKeepsTheOldIndex(t *testing.T) {
	p := newFolder(t, sources(5, 2))
	p.update()
	ctx, cancel := context.WithCancel(t.Context())
	interrupted := p
	interrupted.opts.Progress = func(string, int64, int64) { cancel() }
	if _, err := interrupted.open().Rebuild(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	p.equal("indexed again", p.update().Updated, 0)
	p.noticed()
}

func TestIndexesOfFoldersThatAreGoneAreRemoved(t *testing.T) {
	p := newFolder(t, walruses("gone/a.txt", "stays/a.txt", "new/a.txt"))
	gone, stays := p.at(p.path("gone")).update().Dir, p.at(p.path("stays")).update().Dir
	p.at(p.opts.Dir).write(files{"unrelated/file": ""})
	p.must(os.RemoveAll(p.path("gone")))
	p.at(p.path("new")).update()
	for dir, want := range map[string]bool{gone: false, stays: true, filepath.Join(p.opts.Dir, "unrelated"): true} {
		_, err := os.Stat(dir)
		p.equal(dir+" exists", err == nil, want)
	}
}

func TestADaysFirstUpdateRemovesThemToo(t *testing.T) {
	p := newFolder(t, walruses("gone/a.txt", "stays/a.txt"))
	stays := p.at(p.path("stays"))
	gone, kept := p.at(p.path("gone")).update().Dir, stays.update().Dir
	p.must(os.RemoveAll(p.path("gone")))
	p.must(os.Chtimes(filepath.Join(kept, "manifest"), time.Time{}, time.Now().Add(-25*time.Hour)))
	stays.write(walruses("b.txt"))
	stays.update()
	_, err := os.Stat(gone)
	p.equal("the index of the deleted folder is gone", os.IsNotExist(err), true)
	stays.finds("walrus", "a.txt", "b.txt")
}
