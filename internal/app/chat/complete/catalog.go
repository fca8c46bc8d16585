package complete

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
)

// target is a file, or a symbol in one, that an @ may name.
type target struct {
	path, symbol string
	lowered      string // the symbol, or else the path
	base         int    // where lowered's last part begins
	penalty      int    // taken off its score
}

// catalog keeps what an @ may name between one key and the next.
type catalog struct {
	files, symbols listing
	spawn          func(func())
}

// listing is a list that is made again, behind its readers, when one finds it old.
type listing struct {
	mu      sync.Mutex
	targets []target
	expires time.Time
	making  chan struct{} // closed when done
	began   time.Time     // the latest making
}

const (
	freshFor     = time.Second
	refreshWait  = 50 * time.Millisecond  // for a newer list, when there is an older
	firstSymbols = 500 * time.Millisecond // a first index may take minutes, and files need none
	firstFiles   = time.Minute
)

// refresh starts to make the list, if it is old.
func (l *listing) refresh(spawn func(func()), list func() []target) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.making != nil || time.Now().Before(l.expires) {
		return
	}
	l.making, l.began = make(chan struct{}), time.Now()
	spawn(func() {
		targets := list()
		l.mu.Lock()
		defer l.mu.Unlock()
		close(l.making)
		l.targets, l.making = targets, nil
		l.expires = time.Now().Add(min(freshFor+4*time.Since(l.began), 10*freshFor))
	})
}

// get counts its wait from when the making began, so that a slow one holds up one key and not each.
func (l *listing) get(ctx context.Context, firstWait time.Duration) []target {
	l.mu.Lock()
	making, until := l.making, l.began.Add(refreshWait)
	if l.targets == nil {
		until = l.began.Add(firstWait)
	}
	l.mu.Unlock()
	if making != nil {
		select {
		case <-making:
		case <-time.After(time.Until(until)):
		case <-ctx.Done():
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.targets
}

func fileTarget(path string) target {
	lowered := strings.ToLower(path)
	return target{path: path, lowered: lowered, base: strings.LastIndexByte(strings.TrimSuffix(lowered, "/"), '/') + 1}
}

// listFiles, like listSymbols, leaves an error for the next search to report.
func listFiles(ctx context.Context, ix *index.Index) []target {
	paths, _ := ix.Paths(ctx)
	targets := make([]target, len(paths))
	for i, path := range paths {
		targets[i] = fileTarget(path)
	}
	return targets
}

func listSymbols(ctx context.Context, ix *index.Index) []target {
	snapshot, err := ix.Update(ctx)
	if err != nil {
		return nil
	}
	defer snapshot.Close()
	targets := []target{}
	for i := range snapshot.Files {
		file := &snapshot.Files[i]
		path, penalty := strings.Clone(file.Path), 210 // after any file that fits as well
		if file.Generated || retrieve.RoleOf(path, file.Language) != retrieve.Implementation {
			penalty = 500
		}
		seen := map[string]bool{}
		for _, s := range snapshot.Outline(file).Symbols {
			if s.Kind != chunker.Heading && s.Kind != chunker.Prototype && !seen[s.Name] {
				lowered := strings.ToLower(s.Name)
				seen[s.Name] = true
				targets = append(targets, target{path, s.Name, lowered, strings.LastIndexByte(lowered, '.') + 1, penalty})
			}
		}
	}
	return targets
}
