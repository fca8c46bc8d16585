// Package lsp asks a project's language servers which errors a change has introduced.
//
// A check shows a server the changed files as they were and then as they are, and compares its answers. So it needs
// nothing from before the change, and an error that anyone else has caused is in both answers.
//
// Its names may change in any release.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/tools/shell"
)

// maxStarts is how often a server is started before lode does without it.
const maxStarts = 3

// Config is what the servers work on and with.
type Config struct {
	Root string // with links resolved
	List func(context.Context) ([]files.Entry, error)
	// Start runs a server's program and arguments until ctx ends.
	Start  func(ctx context.Context, command []string) (*shell.Process, error)
	Notify func(string) // tells the user of a server that does not work
}

// Servers are those of one project. Each starts when it is first needed. They are safe for concurrent use.
type Servers struct {
	config  Config
	life    context.Context
	stop    func()
	running sync.WaitGroup
	slots   map[*server]*slot
}

// slot holds a server's present run. It is locked for a whole check.
type slot struct {
	sync.Mutex
	client *client
	starts int
	setup  string // the stamp when it started
}

// New starts nothing yet. The caller must close the servers.
func New(config Config) *Servers {
	s := &Servers{config: config, slots: map[*server]*slot{}}
	s.life, s.stop = context.WithCancel(context.Background())
	for _, row := range servers {
		s.slots[row] = new(slot)
	}
	return s
}

// Close stops the servers, and waits for their end.
func (s *Servers) Close() {
	s.stop()
	s.running.Wait()
}

// Reads reports whether a server for this file can be used.
func (s *Servers) Reads(path string) bool {
	row := serverFor(path)
	return row != nil && row.usable(s.config.Root) != ""
}

// Warm has the file's server load it in the background, unless that server has been started before.
func (s *Servers) Warm(path string) {
	row := serverFor(path)
	if !s.Reads(path) || !s.slots[row].TryLock() {
		return
	}
	s.running.Go(func() {
		defer s.slots[row].Unlock()
		if s.slots[row].starts > 0 {
			return
		}
		if text, ok := read(s.config.Root, path); ok {
			if c, _ := s.connect(row); c != nil {
				c.show(path, text)
				_, _ = row.errors(c, s.life, c.uri(path)) // the first check meets the same failure
			}
		}
	})
}

// connect gives the server, up to date with the disk, and the project's files. It is nil if there is none to be had.
// The caller holds the slot.
func (s *Servers) connect(row *server) (*client, []files.Entry) {
	slot, program := s.slots[row], row.usable(s.config.Root)
	entries, err := s.config.List(s.life)
	if err != nil || program == "" {
		return nil, nil
	}
	if setup := row.setupStamp(s.config.Root); setup != slot.setup {
		if slot.client != nil {
			slot.client.stop(nil)
		}
		slot.client, slot.starts, slot.setup = nil, 0, setup
	}
	for slot.client == nil || slot.client.life.Err() != nil {
		slot.starts++
		if s.life.Err() != nil || slot.starts > maxStarts+1 {
			return nil, nil
		} else if slot.starts > maxStarts {
			s.config.Notify(fmt.Sprintf("edits are not checked by %s, as %v", row.program, context.Cause(slot.client.life)))
			return nil, nil
		}
		slot.client = start(s.life, row, program, s.config, &s.running)
		if err := slot.client.initialize(); err != nil {
			slot.client.stop(fmt.Errorf("it did not start: %w", err))
		}
	}
	slot.client.follow(entries)
	return slot.client, entries
}

// Change is a file's text before and after. Before is empty for a new file.
type Change struct{ Before, After string }

// Problem is an error in a file.
type Problem struct {
	Path    string
	Line    int
	Message string
}

// Check finds in the background what the changes, by path, have broken. The channel gets the problems once, and
// none if they cannot be told or ctx ends.
func (s *Servers) Check(ctx context.Context, changes map[string]Change) <-chan []Problem {
	result := make(chan []Problem, 1)
	s.running.Go(func() {
		var all []Problem
		for _, row := range servers {
			own := maps.Clone(changes)
			maps.DeleteFunc(own, func(path string, _ Change) bool { return !row.reads(path) })
			if len(own) > 0 {
				all = append(all, s.check(ctx, row, own)...)
			}
		}
		result <- all
	})
	return result
}

// check begins again with a new server if one ends in the middle.
func (s *Servers) check(ctx context.Context, row *server, changes map[string]Change) []Problem {
	s.slots[row].Lock()
	defer s.slots[row].Unlock()
	for ctx.Err() == nil {
		c, entries := s.connect(row)
		if c == nil {
			break
		}
		problems, err := c.compare(ctx, changes, changes)
		if err == nil && problems == nil { // other files take longer, and can wait until these are mended
			problems, err = c.compare(ctx, changes, dependents(c.root, row, entries, changes))
		}
		if err == nil {
			return problems
		}
	}
	return nil
}

// compare finds what changes have broken in some files. It asks about the old texts only where there are errors now.
func (c *client) compare(ctx context.Context, changes, texts map[string]Change) (problems []Problem, err error) {
	paths := slices.Sorted(maps.Keys(texts))
	for _, shown := range []map[string]Change{changes, texts} {
		for path, change := range shown {
			c.show(path, change.After)
		}
	}
	after, err := c.errorsIn(ctx, paths)
	paths = slices.DeleteFunc(paths, func(path string) bool { return len(after[path]) == 0 })
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	for path, change := range changes {
		c.show(path, change.Before)
	}
	before, err := c.errorsIn(ctx, paths)
	for _, path := range paths {
		if old, known := before[path]; known || texts[path].Before == "" {
			problems = append(problems, introduced(texts[path], old, after[path])...)
		}
	}
	return problems, err
}

// errorsIn has no entry for a file of which the server will say nothing.
func (c *client) errorsIn(ctx context.Context, paths []string) (map[string][]Problem, error) {
	found := map[string][]Problem{}
	for _, path := range paths {
		diagnostics, err := c.server.errors(c, ctx, c.uri(path))
		if _, refused := errors.AsType[*refusal](err); refused {
			continue
		} else if err != nil {
			return nil, err
		}
		found[path] = nil
		for _, d := range diagnostics {
			if d.Severity == errorSeverity {
				found[path] = append(found[path], Problem{path, d.Range.Start.Line + 1, d.Message})
			}
		}
	}
	return found, nil
}
