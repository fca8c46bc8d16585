// Package checkpoint ties the undo records to a conversation: it saves the files ahead of each action of a task,
// and takes a conversation back to an earlier state of them.
//
// Its names may change in any release.
package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
	"github.com/lode/lode/tools/writes"
)

// Task records what one task changes, with its subagents. It is safe for concurrent use.
type Task struct {
	Store    *undo.Store
	Recorder *event.Recorder
	// Observe, if not nil, is called before and after each action. An error before one keeps it from running.
	Observe func() error
	Jobs    *Jobs // may be nil

	actions atomic.Int32
	told    bool // of what was undone

	mu      sync.Mutex
	record  *undo.Recorder // nil until Open
	unsaved error          // why the latest edit or command could not run, if it could not
}

// Open starts the record of the journal's latest task, or takes it up.
func (t *Task) Open(ctx context.Context) error {
	task := t.Recorder.History().Last(session.Task)
	title := fmt.Sprintf("%.100s", strings.SplitN(task.Asks(), "\n", 2)[0])
	record, err := t.Store.Record(ctx, t.Recorder.Journal.ID(), task.ID, strings.TrimSpace(title))
	if err != nil {
		return fmt.Errorf("opening the record of the task's changes: %w", err)
	}
	t.record = record
	if t.Jobs != nil {
		t.Jobs.running.Store(t)
	}
	return nil
}

// Close ends the record, if there is one.
func (t *Task) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Jobs != nil {
		t.Jobs.running.CompareAndSwap(t, nil)
	}
	if t.record != nil {
		_ = t.record.Close() // the record is whole, and the next task clears out what this one could not
	}
}

// Record is the undo record. It is nil until Open.
func (t *Task) Record() *undo.Recorder { return t.record }

// Summary lists all that the task has changed so far, in this run and earlier ones.
func (t *Task) Summary() []undo.Change { return t.list((*undo.Recorder).Summary) }

// Changes is those of Summary that are files of the project, and so can be tested.
func (t *Task) Changes() []undo.Change { return t.list((*undo.Recorder).Changes) }

func (t *Task) list(of func(*undo.Recorder) []undo.Change) []undo.Change {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.record == nil {
		return []undo.Change{}
	}
	_ = t.record.Settle() // what cannot be written now is kept, and the next action reports it
	return of(t.record)
}

// Paths are those of Changes.
func (t *Task) Paths() []string {
	paths := []string{}
	for _, change := range t.Changes() {
		paths = append(paths, change.Path)
	}
	return paths
}

// Actions counts the edits and commands of this run, whether or not they changed anything. Test runs do not count.
func (t *Task) Actions() int { return int(t.actions.Load()) }

// Save is a [Saver] for the journal's latest action.
func (t *Task) Save(ctx context.Context, action undo.Action) (end func(), err error) {
	if !action.Tests {
		t.actions.Add(1)
	}
	action.Entry = t.Recorder.History().Last(session.Action).ID
	if err := t.observe(); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if action.Claims != nil && t.Jobs != nil {
		action.Claims.Later = t.Jobs.before
	}
	finish, err := t.record.Begin(ctx, action)
	if !action.Tests {
		t.unsaved = err
	}
	if err != nil && action.Tests && ctx.Err() == nil { // a full disk must not leave a change untested
		return func() {}, nil
	} else if err != nil {
		return nil, NotSaved(err)
	}
	return func() {
		t.mu.Lock()
		err := finish()
		t.mu.Unlock()
		if err := cmp.Or(err, t.observe()); err != nil {
			t.Recorder.Notify("the record for undo could not be brought up to date: " + err.Error())
		}
	}, nil
}

// Unsaved stops a task whose latest edit or command did not run for want of a record, whatever its answer claims.
func (t *Task) Unsaved() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unsaved == nil {
		return nil
	}
	return event.Incomplete.Errorf("the last action did not run, as the files could not be saved for undo: %v", t.unsaved)
}

// Run is [Saver.Run]. A command's result names the files that it changed, which spares the model a look.
func (t *Task) Run(ctx context.Context, action tools.Action) (tools.Output, error) {
	if action.Effect != tools.Executes {
		return Saver(t.Save).Run(ctx, action)
	}
	before := map[undo.Change]bool{}
	for _, change := range t.Changes() {
		before[change] = true
	}
	output, err := Saver(t.Save).Run(ctx, action)
	var paths []string
	for _, change := range t.Changes() {
		if !before[change] {
			paths = append(paths, change.Path)
		}
	}
	if err == nil && paths != nil {
		output.Text += "\n[Changed: " + amount.List(paths) + "]"
	}
	return output, err
}

func (t *Task) observe() error {
	if t.Observe == nil {
		return nil
	}
	return t.Observe()
}

// Saver saves the file at action.Path, or without one the project. end notes what has changed since.
type Saver func(ctx context.Context, action undo.Action) (end func(), err error)

// Run carries out an action that has been allowed. What could not be undone is not done.
func (save Saver) Run(ctx context.Context, action tools.Action) (tools.Output, error) {
	if !action.Effect.Alters() {
		return action.Run(ctx)
	}
	edit := &undo.Edit{Content: action.Content}
	step := undo.Action{Path: action.Subject, Edit: edit}
	if action.Effect != tools.Changes {
		ctx, step = Watched(ctx, undo.Action{Command: action.Subject})
	}
	end, err := save(ctx, step)
	if err != nil {
		return tools.Output{}, err
	}
	defer end()
	output, err := action.Run(ctx)
	edit.Failed = err != nil
	return output, err
}

// Watched gives the context to run a command with, so that the action knows what that writes.
func Watched(ctx context.Context, action undo.Action) (context.Context, undo.Action) {
	action.Claims = new(undo.Claims)
	return writes.WithObserver(ctx, action.Claims), action
}

// NotSaved words the failure of a [Saver] for the model.
func NotSaved(err error) error {
	return fmt.Errorf("nothing was done, as the files could not be saved for undo: %w", err)
}

const (
	undoneStatus = "undone" // of a note that tells the model of an undo
	undoneNote   = "<lode>The user has undone changes that you made earlier in this conversation. They are gone from: %s. " +
		"Do not rely on them, and do not make them again unless you are asked to.</lode>"
	redoneNote = "<lode>The user has brought back changes of yours that had been undone. They are again in: %s.</lode>"
)

// TellUndone tells the model, at most once a run, which of its changes have been
// taken back or made again since it was last told. No call may be open.
func (t *Task) TellUndone(context.Context) error {
	if t.told {
		return nil
	}
	t.told = true
	actions, lastTold := map[int]bool{}, time.Time{}
	for _, e := range t.Recorder.History() {
		if e.Kind == session.Action {
			actions[e.ID] = true
		} else if e.Kind == session.Note && e.Status == undoneStatus {
			lastTold = e.Time
		}
	}
	if len(actions) == 0 {
		return nil
	}
	undone, err := t.Store.TakenBack(t.Recorder.Journal.ID(), actions, lastTold)
	redone, redoneErr := t.Store.MadeAgain(t.Recorder.Journal.ID(), actions, lastTold)
	var notes []string
	if len(redone) > 0 {
		notes = append(notes, fmt.Sprintf(redoneNote, amount.List(redone)))
	}
	if len(undone) > 0 {
		notes = append(notes, fmt.Sprintf(undoneNote, amount.List(undone)))
	}
	err = cmp.Or(err, redoneErr)
	if err != nil || notes == nil {
		return err
	}
	return t.Recorder.Record(session.Entry{Kind: session.Note, Status: undoneStatus, Text: strings.Join(notes, "\n")})
}
