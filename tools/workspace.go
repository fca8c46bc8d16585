package tools

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools/shell"
)

// Searcher ranks the project's code as it is now.
type Searcher interface {
	Search(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error)
}

// Config is what the tools work on and with.
type Config struct {
	Root           string
	Index          *index.Index
	Searcher       Searcher
	Team           Team // may be nil
	Runner         shell.Runner
	CommandTimeout time.Duration
	// Absent names the tools that the model lacks, to which no result should send it.
	Absent []string
}

// Workspace is a project in the hands of one conversation. It is not safe for
// concurrent use.
type Workspace struct {
	config Config
	dir    string // the root, with symbolic links resolved
	root   *os.Root
}

// Open returns a workspace, which the caller must close.
func Open(config Config) (*Workspace, error) {
	var err error
	if config.Root, err = filepath.Abs(config.Root); err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(config.Root)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Workspace{config: config, dir: dir, root: root}, nil
}

// Another is a workspace on the same project, for another goroutine. The two
// share the Runner, so only one of them may run a command at a time.
func (w *Workspace) Another() (*Workspace, error) {
	root, err := w.root.OpenRoot(".")
	if err != nil {
		return nil, err
	}
	return &Workspace{config: w.config, dir: w.dir, root: root}, nil
}

// Root is the project's folder.
func (w *Workspace) Root() string { return w.config.Root }

// RealRoot is Root with symbolic links resolved.
func (w *Workspace) RealRoot() string { return w.dir }

// Close releases the project's folder.
func (w *Workspace) Close() error { return w.root.Close() }

func (w *Workspace) offers(tool string) bool { return !slices.Contains(w.config.Absent, tool) }

// hint is text, which sends the model to tool, or nothing if it lacks that.
func (w *Workspace) hint(tool, text string) string {
	if !w.offers(tool) {
		return ""
	}
	return text
}
