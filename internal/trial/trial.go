// Package trial sets the agent to work on the tasks of a suite, for `lode eval tasks`.
package trial

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/session"
	"github.com/lode/lode/internal/agent/undo"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/chatmodel"
	"github.com/lode/lode/internal/codebase"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/eval/tasks"
	"github.com/lode/lode/internal/index"
	"github.com/lode/lode/internal/retrieve"
	"github.com/lode/lode/internal/tools/shell"
)

// NoRetrieval is the mode of a trial in which the model has no pack and no search tool.
const NoRetrieval = "off"

// Trial is how the agent works on the tasks of a suite, and where they are judged.
type Trial struct {
	retrieval codebase.Retrieval
	options   app.AgentOptions
	said      map[string]bool
}

// New ignores the options' Emit and Approver. Only an attempt needs their Model.
func New(retrieval codebase.Retrieval, options app.AgentOptions, settings *config.Settings) *Trial {
	retrieval.Insist = true
	options.Model.KeyVariables = chatmodel.KeyVariables(settings) // hidden tests get no keys, with or without a model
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
		return fmt.Errorf("%w: dense and hybrid need an embedder: name one, or use --retrieval off,bm25", codebase.ErrBadSetting)
	}
	if _, err := open(ctx); err != nil {
		return fmt.Errorf("dense and hybrid need an embedder (--retrieval off,bm25 do not): %w", err)
	}
	return nil
}

func needsVectors(mode string) bool { return mode != NoRetrieval && mode != string(retrieve.BM25) }

// Attempt is a [tasks.Agent]. It leaves nothing in the user's folders.
func (t *Trial) Attempt(ctx context.Context, attempt tasks.Attempt) (tasks.Outcome, error) {
	project, err := t.open(attempt)
	if err != nil {
		return tasks.Outcome{}, err
	}
	defer project.Index.Close()
	options, journal := t.options, ""
	options.Settings = nil // the user's skills, servers and web tools would change the result
	options.NoMemory, options.NoAudit = true, true
	options.Rules.NoRetrieval = attempt.Retrieval == NoRetrieval
	options.Rules.Safety.Mode, options.Approver = agent.Bypass, agent.Always{Allowed: true}
	options.Emit = func(event agent.Event) {
		if started, ok := event.(agent.Started); ok {
			journal = started.Journal
		}
		t.passOnNotice(event)
	}
	done, err := app.RunTask(ctx, project, attempt.Task.Prompt, options)
	discardRecords(project.Root, journal)
	if err != nil {
		return tasks.Outcome{}, err
	}
	outcome := tasks.Outcome{Status: string(done.Status), Effort: tasks.Effort{Usage: done.Usage, Requests: done.Turns}}
	switch done.Status {
	case agent.Interrupted:
		return outcome, context.Canceled
	case agent.UnknownModel, agent.CostUnknown:
		return outcome, fmt.Errorf("%w: %s", codebase.ErrBadSetting, done.Reason)
	case agent.RateLimited:
		return outcome, fmt.Errorf("%s: %s", done.Status, done.Reason)
	case agent.Failed:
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

// open is [codebase.Open] with the index in the attempt's own folder.
func (t *Trial) open(attempt tasks.Attempt) (*codebase.Project, error) {
	r := t.retrieval
	if r.Mode = retrieve.Mode(attempt.Retrieval); !needsVectors(attempt.Retrieval) {
		r.Mode, r.Embedder = retrieve.BM25, codebase.NoEmbedder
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
	return &codebase.Project{Root: attempt.Dir, Index: ix, Searcher: searcher(ix)}, nil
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
func (t *Trial) passOnNotice(event agent.Event) {
	if notice, ok := event.(agent.Notice); ok && !t.said[notice.Text] {
		t.said[notice.Text] = true
		t.retrieval.Notify(notice.Text)
	}
}
