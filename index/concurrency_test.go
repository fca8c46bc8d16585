package index_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lode/lode/index"
)

func TestProcessesSearchWhileFilesChange(t *testing.T) {
	p := newFolder(t, sources(20, 10)).withVectors()
	for round := range 5 {
		var children []child
		for i := range 6 {
			p.write(files{fmt.Sprintf("new%d.py", i): fmt.Sprintf("walrus%d = 1\n", round)})
			children = append(children, p.start(job{Query: fmt.Sprint("walrus", round)}))
		}
		for i, c := range children {
			result, _ := c.wait()
			if result.Error != "" || len(result.Notices) > 0 || !slices.Contains(pathsOf(result.Results), fmt.Sprintf("new%d.py", i)) {
				t.Errorf("round %d, process %d: %+v", round, i, result)
			}
		}
	}
	p.must(p.differenceFromFresh("walrus4 socket"))
}

func TestGoroutinesShareAnIndexWhileAFileIsRewritten(t *testing.T) {
	p := newFolder(t, files{"a.txt": "walrus", "busy.txt": ""})
	ix := p.open()
	ctx, stop := context.WithCancel(t.Context())
	var writer, readers sync.WaitGroup
	writer.Go(func() {
		for ctx.Err() == nil {
			_ = os.WriteFile(p.path("busy.txt"), []byte("walrus"), 0o644)
		}
	})
	for range 4 {
		readers.Go(func() {
			for range 25 {
				if results, err := search(ctx, ix, "walrus", nil); err != nil || !slices.Contains(pathsOf(results), "a.txt") {
					t.Errorf("got %+v, %v", results, err)
				}
			}
		})
	}
	readers.Wait()
	stop()
	writer.Wait()
	p.finds("walrus", "a.txt", "busy.txt")
	p.noticed()
}

func TestAnIdleReaderBlocksNobodyAndKeepsItsView(t *testing.T) {
	p := newFolder(t, walruses("a.txt"))
	snapshot, err := p.open().Update(t.Context())
	p.must(err)
	defer snapshot.Close()

	p.write(files{"a.txt": "badger"})
	p.equal("the other process finds", pathsOf(p.inChild(job{Query: "badger"}).Results), []string{"a.txt"})

	postings, err := snapshot.Postings(index.Body, "walrus")
	p.must(err)
	p.equal("postings", postings, []index.Posting{{Count: 1}})
	if _, err := snapshot.Text(snapshot.Find("a.txt")); !errors.Is(err, index.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestAWriterHoldsUpOnlyOtherWriters(t *testing.T) {
	p := newFolder(t, walruses("a.txt"))
	p.settle()
	writer := p
	writer.opts.Progress = func(string, int64, int64) {
		p.finds("walrus", "a.txt")
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := p.open().Rebuild(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a second writer got %v", err)
		}
	}
	snapshot, err := writer.open().Rebuild(t.Context())
	p.must(err)
	defer snapshot.Close()
	p.equal("indexed", snapshot.Status().Updated, 1)
}
