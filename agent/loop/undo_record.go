package loop

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// openRecord starts the record of the task's changes, or takes it up.
func (r *run) openRecord(ctx context.Context) (err error) {
	title, _, _ := strings.Cut(r.taskText(), "\n")
	r.record, err = r.config.Checkpoints.Record(ctx, r.journal.ID(), r.entry, strings.TrimSpace(fmt.Sprintf("%.100s", title)))
	if err != nil {
		return fmt.Errorf("opening the record of the task's changes: %w", err)
	}
	return nil
}

// runAction carries out an action that has been allowed.
func (r *run) runAction(ctx context.Context, action tools.Action) (tools.Output, error) {
	if !action.Effect.Alters() {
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
	action.Entry = r.journal.History().Last(session.Action).ID
	if err := r.joinSeries(); err != nil {
		return nil, err
	}
	r.recording.Lock()
	record, err := r.record.Begin(ctx, action)
	r.recording.Unlock()
	if err != nil {
		return nil, fmt.Errorf("nothing was done, as the files could not be saved for undo: %w", err)
	}
	return func() {
		r.recording.Lock()
		err := record()
		r.recording.Unlock()
		if err := cmp.Or(err, r.joinSeries()); err != nil {
			r.notify("undo and the list of changes may miss the last action, which could not be recorded: " + err.Error())
		}
	}, nil
}

// changes lists what the task has changed so far, in this run and earlier ones.
func (r *run) changes() []undo.Change {
	if r.record == nil {
		return []undo.Change{}
	}
	r.recording.Lock()
	defer r.recording.Unlock()
	return r.record.Changes()
}

// undoneNote is the Status of a note that tells the model of an undo.
const undoneNote = "undone"

// tellUndone tells the model, at most once a run, which of its changes have been
// taken back since it was last told. No call may be open.
func (r *run) tellUndone() error {
	if r.toldUndone {
		return nil
	}
	r.toldUndone = true
	actions, told := map[int]bool{}, session.Entry{}
	for _, e := range r.journal.History() {
		if e.Kind == session.Action {
			actions[e.ID] = true
		} else if e.Kind == session.Note && e.Status == undoneNote {
			told = e
		}
	}
	if len(actions) == 0 {
		return nil
	}
	paths, err := r.config.Checkpoints.TakenBack(r.journal.ID(), actions, told.Time)
	if err != nil || len(paths) == 0 {
		return err
	}
	return r.journal.Append(session.Entry{Kind: session.Note, Status: undoneNote, Text: prompt("undone", someOf(paths))})
}
