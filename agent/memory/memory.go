// Package memory keeps what the user has said that is worth knowing in later
// conversations: preferences and decisions, for the user or for one project.
//
// A log is the only truth, and a Markdown snapshot is written beside it for people
// to read. Any number of processes may share them. The log only grows, but the
// text of a forgotten fact is overwritten.
//
// Its names may change in any release.
package memory

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/secret"
)

// Scope says where a fact holds. Where a Scope selects facts, the empty one selects both.
type Scope string

// The scopes.
const (
	User    Scope = "user"    // in every project
	Project Scope = "project" // in one repository, with its subfolders and worktrees
)

// Fact is one preference or decision.
type Fact struct {
	ID      string    `json:"id"`
	Text    string    `json:"text"`
	Scope   Scope     `json:"scope"`
	Project string    `json:"project,omitempty"`
	Always  bool      `json:"always,omitempty"` // it bears on every task
	Time    time.Time `json:"time"`
	// Session is where it was learned. The user added one that has none.
	Session  string   `json:"session,omitempty"`
	Replaces []string `json:"replaces,omitempty"`
}

// ErrBadInput is matched by the errors for a text, an id or a scope that cannot be used.
var ErrBadInput = errors.New("bad input")

func badInputf(format string, args ...any) error {
	return errkind.Mark(ErrBadInput, fmt.Errorf(format, args...))
}

func (s Scope) check() error {
	if s != "" && s != User && s != Project {
		return badInputf("unknown scope %q: use project or user", s)
	}
	return nil
}

// Options adjust a Store.
type Options struct {
	// Embedder is called when vectors are needed. Without it, or if it fails,
	// facts are compared by their words alone.
	Embedder func(context.Context) (embed.Embedder, error)
	// SecretVariables are environment variables whose values are never stored.
	SecretVariables []string
	// A forgotten fact is also erased from Sessions, and from the JSON lists of messages in the folder Typed.
	Sessions session.Store
	Typed    string
	// ErasePlans, if not nil, takes out of each plan the texts that textsOf gives for its folder.
	ErasePlans func(textsOf func(root string) []string) error
}

// Store is the memory as one project sees it. It is safe for concurrent use.
type Store struct {
	dir      string
	sessions session.Store
	plans    func(textsOf func(root string) []string) error
	typed    string
	project  func() string
	embedder func(context.Context) (embed.Embedder, error)
	secrets  func() secret.Finder
	// tried has the digests of words that got a bad reply. The log does not, so a later process may try again.
	tried sync.Map
}

// Open returns the memory that is kept in dir, for work in folder. It touches nothing until it is used.
func Open(dir, folder string, options Options) *Store {
	return &Store{
		dir:      dir,
		sessions: options.Sessions,
		plans:    options.ErasePlans,
		typed:    options.Typed,
		project:  sync.OnceValue(func() string { return projectOf(folder) }),
		embedder: options.Embedder,
		secrets:  sync.OnceValue(func() secret.Finder { return secret.NewFinder(options.SecretVariables...) }),
	}
}

// projectOf is the main worktree of the repository that holds folder, or else folder.
func projectOf(folder string) string {
	top := config.Folders(folder)[0]
	common, err := git.CommonDir(context.Background(), top)
	if err != nil {
		return top
	}
	if filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return common
}

// owner is what the log calls a scope: the project, or "" for the user.
func (s *Store) owner(scope Scope) string {
	if scope == Project {
		return s.project()
	}
	return ""
}

// Recalled is the event that says which facts the model is given with a task.
type Recalled struct {
	Facts []Fact `json:"facts"`
}

// Type names the event.
func (Recalled) Type() string { return "recalled" }

// Remembered is the event that says what was learned from tasks that went well.
// It follows their Done, and only if the model was asked or something failed.
type Remembered struct {
	Lesson
	Usage llm.Usage `json:"usage"`
	Error string    `json:"error,omitempty"` // why nothing was learned
}

// Type names the event.
func (Remembered) Type() string { return "remembered" }
