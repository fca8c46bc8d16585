// Package fixissue takes a GitHub issue to a pull request, in a clone of its own.
package fixissue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/github"
	"github.com/lode/lode/internal/report/audit"
)

const stateVersion = 1

// Options say which issue to fix.
type Options struct {
	Issue   string // its URL, owner/repo#N, or N
	Dir     string // where the user is; nothing in it changes
	Branch  string // if not the one that was used before, or else lode/issue-N
	Publish bool   // a pull request is wanted, so what would prevent one fails at once
	Notify  func(string)
}

// Fix is the work on one issue, in a clone of its own that outlasts the process.
// Its steps are [Fix.Work], [Fix.Propose] and [Fix.Publish]; each may be repeated.
type Fix struct {
	Issue github.Issue
	// Folder holds all that is kept, and Clone is the project in it.
	Folder, Clone string
	// InCheckout says that the user is in a clone of the issue's repository.
	InCheckout bool
	// Pull is the branch's pull request. If Open finds one, it sets nothing up.
	Pull *github.Pull

	client   *github.Client
	route    github.Route
	checkout string
	lock     *flock.Flock
	state    state
	audit    *audit.Log
}

// state is kept beside the clone, where no sandboxed command reaches it.
type state struct {
	Version int    `json:"version"`
	Branch  string `json:"branch"`
	Base    string `json:"base"` // the commit that the work starts from
	Session string `json:"session,omitempty"`
	Answer  string `json:"answer,omitempty"`

	Made   []string `json:"made,omitempty"`   // the files that the model changed
	Litter []string `json:"litter,omitempty"` // the tracked files that only tests changed

	// Test is the verdict on Tree, which is empty until the task is completed.
	Test event.TestResult `json:"test"`
	Tree string           `json:"tree,omitempty"`

	Commits []string `json:"commits,omitempty"` // each that may have been pushed
	// Committed is the branch and the tree of the last of them.
	Committed string `json:"committed,omitempty"`
}

// Open reads the issue, and clones its repository unless an earlier run did. The caller must close it.
func Open(ctx context.Context, options Options) (_ *Fix, err error) {
	if err := app.NeedFolder(options.Dir); err != nil {
		return nil, err
	}
	f := &Fix{checkout: "/"}
	repository, err := f.read(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	if err := f.load(); err != nil {
		return nil, err
	}
	if options.Branch != "" {
		f.state.Branch = options.Branch
	}
	if err := github.CheckBranch(ctx, f.state.Branch); err != nil {
		return nil, err
	}
	if options.Publish {
		f.audit = app.OpenAudit(f.Clone, config.Load(options.Dir, nil), options.Notify)
		if f.route, err = f.client.Route(ctx, repository, f.state.Branch); err != nil {
			return nil, err
		}
		if f.Pull, err = f.client.FindPull(ctx, f.route); err != nil || f.Pull != nil {
			return f, err
		}
	}
	if f.state.Base == "" {
		options.Notify(fmt.Sprintf("cloning %s into %s", repository.Name, f.Clone))
		if f.state.Base, err = f.client.Clone(ctx, repository, f.Clone, f.state.Branch, f.checkout); err != nil {
			return nil, err
		}
	}
	return f, f.save()
}

func (f *Fix) read(ctx context.Context, options Options) (repository github.Repository, err error) {
	if f.client, err = github.Open(ctx, options.Notify); err != nil {
		return repository, err
	}
	ref, err := f.client.Resolve(ctx, options.Dir, options.Issue)
	if err == nil && options.Publish {
		err = f.client.NeedToken()
	}
	if err != nil {
		return repository, err
	}
	if repository, err = f.client.Repository(ctx, ref.Name); err != nil {
		return repository, err
	}
	f.InCheckout = f.client.IsCloneOf(ctx, options.Dir, ref.Name, repository.Name)
	if f.InCheckout {
		f.checkout = options.Dir
	}
	if f.Issue, err = f.client.Issue(ctx, github.Ref{Name: repository.Name, Number: ref.Number}); err != nil {
		return repository, err
	}
	return repository, f.Issue.Fixable()
}

// load locks the issue's folder, and reads its state.
func (f *Fix) load() error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	// A colon would split the lists of paths that build tools keep.
	f.Folder = filepath.Join(home, "issues", strings.ReplaceAll(f.client.Host(), ":", "_"), f.Issue.Owner, f.Issue.Repo, strconv.Itoa(f.Issue.Number))
	f.Clone = filepath.Join(f.Folder, f.Issue.Repo)
	if err := os.MkdirAll(f.Folder, 0o700); err != nil {
		return fmt.Errorf("%w (LODE_HOME says where the work is kept)", err)
	}
	f.lock = flock.New(f.Folder + ".lock")
	if locked, err := f.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another lode is at work on %s: wait for it, or stop it", f.Issue.Ref)
	}
	return f.readState()
}

func (f *Fix) readState() error {
	f.state = state{Version: stateVersion, Branch: fmt.Sprintf("lode/issue-%d", f.Issue.Number)}
	saved, err := os.ReadFile(f.stateFile())
	if errors.Is(err, fs.ErrNotExist) && !app.IsFolder(f.Clone) {
		return f.save() // before cloning, so that a clone that was cut short is known to hold no work
	}
	if err == nil {
		err = json.Unmarshal(saved, &f.state)
	}
	if f.state.Version > stateVersion {
		return fmt.Errorf("%s has format %d, and this lode reads up to %d: upgrade lode", f.stateFile(), f.state.Version, stateVersion)
	} else if err != nil || f.state.Version < 1 {
		return fmt.Errorf("%s is missing or damaged: save what you need of %s, and remove that folder", f.stateFile(), f.Folder)
	}
	if !app.IsFolder(f.Clone) {
		f.state = state{Version: stateVersion, Branch: f.state.Branch, Commits: f.state.Commits}
	}
	return nil
}

// stateFile has a name that no repository can have.
func (f *Fix) stateFile() string { return filepath.Join(f.Folder, "@state.json") }

func (f *Fix) save() error {
	encoded, err := json.MarshalIndent(f.state, "", "  ")
	if err != nil {
		return err
	}
	return disk.WriteAtomic(f.stateFile(), true, encoded)
}

// Branch is the one that the work is on.
func (f *Fix) Branch() string { return f.state.Branch }

// Close lets another process take the issue up. The work stays.
func (f *Fix) Close() {
	if f.lock != nil {
		_ = f.lock.Close() // it goes with the process at the latest
	}
}
