// Package trial sets the agent to work on the tasks of a suite, for `lode eval tasks`.
//
// Its names may change in any release.
package trial

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/eval/tasks"
	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools/shell"
	"github.com/lode/lode/tools/undo"
)

// NoRetrieval is the mode of a trial in which the model has no pack and no search tool.
const NoRetrieval = "off"

// Trial is how the agent works on the tasks of a suite, and where they are judged.
type Trial struct {
	retrieval project.Retrieval
	options   app.AgentOptions
	said      map[string]bool
}

// New ignores the options' Emit and Approver. Only an attempt needs their Model.
func New(retrieval project.Retrieval, options app.AgentOptions, settings *config.Settings) *Trial {
	retrieval.Insist = true
	options.Model.KeyVariables = provider.KeyVariables(settings) // hidden tests get no keys, with or without a model
	return &Trial{retrieval, options, map[string]bool{}}
}

// DefaultResults is the file for results that the user names no other for.
func DefaultResults() (string, error) {
	home, err := config.Home()
	return filepath.Join(home, "evals", "tasks.jsonl"), err
}

// CheckModes refuses modes that need vectors if there can be none: search would
// fall back to BM25, and its results be reported under their name.
func (t *Trial) CheckModes(ctx context.Context, modes []string) error {
	if !slices.ContainsFunc(modes, needsVectors) {
		return nil
	}
	open := t.retrieval.IndexOptions().Embedder
	if open == nil {
		return fmt.Errorf("%w: dense and hybrid need an embedder: name one, or use --retrieval off,bm25", config.ErrBadSetting)
	}
	if _, err := open(ctx); err != nil {
		return fmt.Errorf("dense and hybrid need an embedder (--retrieval off,bm25 do not): %w", err)
	}
	return nil
}

func needsVectors(mode string) bool { return mode != NoRetrieval && mode != string(retrieve.BM25) }

// Attempt is a [tasks.Agent]. It leaves nothing in the user's folders.
func (t *Trial) Attempt(ctx context.Context, attempt tasks.Attempt) (tasks.Outcome, error) {
	proj, err := t.open(attempt)
	if err != nil {
		return tasks.Outcome{}, err
	}
	defer proj.Index.Close()
	options, journal := t.options, ""
	options.Settings = nil // the user's skills, servers and web tools would change the result
	options.NoMemory, options.NoAudit = true, true
	options.Rules.NoRetrieval = attempt.Retrieval == NoRetrieval
	options.Rules.Safety.Mode, options.Approver = approve.Bypass, approve.Always{Allowed: true}
	options.Emit = func(ev event.Event) {
		if started, ok := ev.(event.Started); ok {
			journal = started.Journal
		}
		t.passOnNotice(ev)
	}
	done, err := app.RunTask(ctx, proj, attempt.Task.Prompt, options)
	discardRecords(proj.Root, journal)
	if err != nil {
		return tasks.Outcome{}, err
	}
	outcome := tasks.Outcome{Status: string(done.Status), Effort: tasks.Effort{Usage: done.Usage, Requests: done.Turns}}
	switch done.Status {
	case event.Interrupted:
		return outcome, context.Canceled
	case event.UnknownModel, event.CostUnknown:
		return outcome, fmt.Errorf("%w: %s", config.ErrBadSetting, done.Reason)
	case event.RateLimited:
		return outcome, fmt.Errorf("%s: %s", done.Status, done.Reason)
	case event.Failed, event.CutShort:
		return outcome, fmt.Errorf("%w: %s", tasks.ErrNotCounted, done.Reason)
	}
	return outcome, nil
}

// discardRecords removes what a task left under LODE_HOME. What it cannot remove does no harm.
func discardRecords(root, journal string) {
	if journal != "" {
		_ = session.Saved{Path: journal}.Delete(func() error { return nil })
	}
	if home, err := config.Home(); err == nil {
		if store, err := undo.Open(home, root); err == nil {
			_ = store.Discard()
		}
	}
}

// open is [project.Open] with the index in the attempt's own folder.
func (t *Trial) open(attempt tasks.Attempt) (*project.Project, error) {
	r := t.retrieval
	if r.Mode = retrieve.Mode(attempt.Retrieval); !needsVectors(attempt.Retrieval) {
		r.Mode, r.Embedder = retrieve.BM25, project.NoEmbedder
	}
	options := r.IndexOptions()
	options.Dir = attempt.Scratch
	ix, err := index.Open(attempt.Dir, options)
	if err != nil {
		return nil, err
	}
	searcher, err := r.Searcher()
	if err != nil {
		return nil, err
	}
	return &project.Project{Root: attempt.Dir, Index: ix, Searcher: searcher(ix)}, nil
}

// Shell is a [tasks.Shell] that confines hidden tests as the agent's commands are confined.
func (t *Trial) Shell(ctx context.Context, command shell.Command) (shell.Result, error) {
	home, err := config.Home()
	if err != nil {
		return shell.Result{}, err
	}
	options := t.options
	options.Emit = t.passOnNotice
	runner, err := app.OpenRunner(ctx, command.Dir, home, options)
	if err != nil {
		return shell.Result{}, err
	}
	return runner.Run(ctx, command)
}

// passOnNotice tells the user each thing once, not once a task.
func (t *Trial) passOnNotice(ev event.Event) {
	if notice, ok := ev.(event.Notice); ok && !t.said[notice.Text] {
		t.said[notice.Text] = true
		t.retrieval.Notify(notice.Text)
	}
}
