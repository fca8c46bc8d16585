package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/undo"
	"github.com/lode/lode/tools"
)

// Checkpoints records what a task does to the project's files. An [undo.Recorder] is one.
type Checkpoints interface {
	Begin(ctx context.Context, action undo.Action) (end func() error, err error)
	Original(ctx context.Context, dir string) (shared []string, err error)
	Changed() (paths []string, err error)
}

// runAction carries out an action that has been allowed.
func (r *run) runAction(ctx context.Context, action tools.Action) (tools.Output, error) {
	if action.Effect == tools.Looks || action.Effect == tools.Reveals {
		return action.Run(ctx)
	}
	path := ""
	if action.Effect == tools.Changes {
		path = action.Subject
	}
	end, err := r.checkpoint(ctx, undo.Action{Path: path})
	if err != nil {
		return tools.Output{}, err
	}
	defer end()
	return action.Run(ctx)
}

// checkpoint saves the file at action.Path, or without one the project, ahead of the
// journal's latest action. What could not be undone is not done.
func (r *run) checkpoint(ctx context.Context, action undo.Action) (end func(), err error) {
	if r.config.Checkpoints == nil {
		return func() {}, nil
	}
	history := r.journal.History()
	title, _, _ := strings.Cut(r.taskText(), "\n")
	action.Session, action.Title, action.Entry = r.journal.ID(), strings.TrimSpace(fmt.Sprintf("%.100s", title)), history[len(history)-1].ID
	record, err := r.config.Checkpoints.Begin(ctx, action)
	if err != nil {
		return nil, fmt.Errorf("nothing was done, as the files could not be saved for undo: %w", err)
	}
	return func() {
		if err := record(); err != nil {
			r.config.Emit(Notice{Text: "undo may miss the last action, which could not be recorded: " + err.Error()})
		}
	}, nil
}

// noteUnlisted names the changed files that listed leaves out, such as ignored ones.
func (r *run) noteUnlisted(listed []tools.Change) {
	if r.config.Checkpoints == nil {
		return
	}
	paths, err := r.config.Checkpoints.Changed()
	if err != nil {
		r.config.Emit(Notice{Text: "the list of changes may be incomplete: " + err.Error()})
	}
	known := map[string]bool{}
	for _, change := range listed {
		known[change.Path] = true
	}
	if paths = slices.DeleteFunc(paths, func(path string) bool { return known[path] }); len(paths) == 0 {
		return
	}
	// Those nearest the top come first, so that a build's output does not hide them.
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	const most = 10
	text := strings.Join(paths[:min(len(paths), most)], ", ")
	if len(paths) > most {
		text += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	r.config.Emit(Notice{Text: "changed, but ignored or not indexed, so not in the summary (see lode diff): " + text})
}

// taskText is what the task asks for.
func (r *run) taskText() string { return cmp.Or(r.task.Text, r.task.Query) }

// changes lists what the task has changed so far.
func (r *run) changes() []tools.Change { return r.config.Workspace.Changes() }
