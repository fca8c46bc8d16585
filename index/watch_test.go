package index_test

import (
	"os"
	"sync"
	"testing"
	"time"
)

func TestAWatchedIndexThatOthersChange(t *testing.T) {
	inAndOutOfGit(t, files{"a.txt": "walrus"}, func(p project) {
		p = p.withVectors()
		ix := p.open()
		defer ix.Watch()()
		finds := func(query string, want ...string) {
			p.Helper()
			for range 3 { // the later ones from what the watch has kept
				var searching sync.WaitGroup
				for range 3 {
					searching.Go(func() {
						results, err := search(p.Context(), ix, query, nil)
						p.equal(query, []any{pathsOf(results), err}, []any{want, nil})
					})
				}
				searching.Wait()
				time.Sleep(25 * time.Millisecond)
			}
		}
		finds("walrus", "a.txt")

		p.write(files{"a.txt": "spreadsheet", "b.txt": "walrus"})
		p.update()
		finds("walrus", "b.txt")

		for _, path := range p.stored("*.zap") {
			p.must(os.Truncate(path, 0))
		}
		finds("walrus", "b.txt")
		p.noticed("rebuilding")

		p.must(os.RemoveAll(p.opts.Dir))
		finds("spreadsheet", "a.txt")
	})
}
