package undo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/undo"
)

// bulk is a project with enough files for a pack.
type bulk struct {
	*testing.T
	home, root string
	store      *undo.Store
	files      map[string]string
}

func newBulk(t *testing.T, count int) bulk {
	b := bulk{T: t, home: t.TempDir(), root: t.TempDir(), files: map[string]string{}}
	b.grow(count)
	var err error
	if b.store, err = undo.Open(b.home, b.root); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b bulk) grow(count int) {
	added := map[string]string{}
	for i := len(b.files); i < count; i++ {
		name := fmt.Sprint("src/", i)
		b.files[name] = fmt.Sprintf("<content %d>\n", i)
		added[name] = b.files[name]
	}
	testenv.Write(b.T, b.root, added)
	time.Sleep(25 * time.Millisecond) // until their stamps are trusted
}

func (b bulk) stored(pattern string) []string {
	paths, _ := filepath.Glob(b.home + "/undo/*/*/" + pattern)
	if len(paths) == 0 {
		b.Fatalf("nothing is stored as %s", pattern)
	}
	return paths
}

func (b bulk) comesBack(session string) {
	b.Helper()
	task, release, err := b.store.Find(b.Context(), session)
	if err == nil {
		defer release()
		_, err = task.Undo(b.Context())
	}
	for name, want := range b.files {
		if content, _ := os.ReadFile(filepath.Join(b.root, name)); err != nil || string(content) != want {
			b.Fatalf("undo leaves %q in %s: %v", content, name, err)
		}
	}
}

func TestCopiesThatAMishapDamagedAreSavedAgain(t *testing.T) {
	pack := func(b bulk) string { return strings.TrimSuffix(b.stored("packs/*.index")[0], ".index") }
	for name, c := range map[string]struct {
		files  int
		mishap func(bulk) error
	}{
		"a short pack":    {100, func(b bulk) error { return os.Truncate(pack(b), 100) }},
		"a missing pack":  {100, func(b bulk) error { return os.Remove(pack(b)) }},
		"a missing index": {100, func(b bulk) error { return os.Remove(pack(b) + ".index") }},
		"a torn index":    {100, func(b bulk) error { return os.Truncate(pack(b)+".index", 100) }},
		"an empty copy":   {10, func(b bulk) error { return os.Truncate(b.stored("objects/*")[0], 0) }},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBulk(t, c.files)
			act(t, b.store, "a", func() {})
			if err := c.mishap(b); err != nil {
				t.Fatal(err)
			}
			b.grow(200)
			act(t, b.store, "b", func() { os.RemoveAll(b.root + "/src") })
			b.comesBack("b")
		})
	}
}

func TestAPackOutlastsAFailureToReadItsIndex(t *testing.T) {
	b := newBulk(t, 100)
	act(t, b.store, "a", func() { os.RemoveAll(b.root + "/src") })
	index, aside := b.stored("packs/*.index")[0], filepath.Join(b.home, "aside")
	if os.Rename(index, aside) != nil || os.Mkdir(index, 0o700) != nil { // which not even root can read as a file
		t.Fatal("the index cannot be moved")
	}
	act(t, b.store, "b", func() {})
	if os.RemoveAll(index) != nil || os.Rename(aside, index) != nil {
		t.Fatal("the index cannot be put back")
	}
	b.comesBack("a")
}

func TestPruningBesideATaskLosesNothing(t *testing.T) {
	b := newBulk(t, 100)
	other, _ := undo.Open(b.home, b.root) // its locks are its own, as another process's are
	done := make(chan struct{})
	var pruning sync.WaitGroup
	pruning.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
				_ = other.Forget("nobody") // what counts is what it leaves
			}
		}
	})
	defer pruning.Wait()
	defer close(done)
	for round := range 3 {
		b.grow(200 + 100*round)
		session := fmt.Sprint("s", round)
		act(t, b.store, session, func() { os.RemoveAll(b.root + "/src") })
		b.comesBack(session)
	}
}
