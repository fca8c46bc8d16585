package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/tools/undo"
)

// The errors that a caller may want to tell apart, with [errors.Is].
var (
	ErrBusy          = errors.New("the conversation is at work: wait for it, or cancel its context")
	ErrClosed        = errors.New("the conversation is closed")
	ErrNothingToUndo = errors.New("no task of the conversation has changes to take back")
	ErrConflict      = errors.New("nothing was undone, as later changes are in the way")
)

// Conversation is a series of tasks in one folder, each of which knows of those
// before it. It does one thing at a time: meanwhile, Run and Undo give [ErrBusy].
type Conversation struct {
	inner   *app.Conversation
	session string

	working sync.Mutex
	life    context.Context // ends with Close
	end     context.CancelFunc
}

// Open starts a conversation in dir, or takes up [Options.Resume]. ctx bounds
// only the opening. The caller must close the conversation.
func Open(ctx context.Context, dir string, options Options) (*Conversation, error) {
	if dir == "" {
		return nil, errors.New(`no folder is named: use "." for the working one`)
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	emit := emitter(options.OnEvent)
	inner, err := app.Launcher(options.setup).Open(ctx, app.Launch{
		Dir: dir, Session: options.Resume, Approver: approver(options.Approve), Emit: emit,
		Notify: func(text string) { emit(event.Notice{Text: text}) },
	})
	if err != nil {
		return nil, err
	}
	c := &Conversation{inner: inner, session: inner.Journal().ID()}
	c.life, c.end = context.WithCancel(context.Background())
	return c, nil
}

// Session is the conversation's id, for [Options.Resume] and for the command.
func (c *Conversation) Session() string { return c.session }

// Run carries out a task, until it ends or ctx does. An @path in it attaches that file.
//
// The error is nil only if the model finished and the tests, if any ran, passed.
// A task that ended otherwise may have changed files too, and the Result says so.
func (c *Conversation) Run(ctx context.Context, task string) (result Result, err error) {
	if strings.TrimSpace(task) == "" {
		return result, errors.New("the task is empty")
	}
	err = c.work(ctx, func(ctx context.Context) error {
		done, _ := c.inner.Do(ctx, app.Task(loop.Task{Text: task})) // the Done has the error too
		result = resultOf(done)
		switch done.Status {
		case event.Completed:
			return nil
		case event.Interrupted:
			return fmt.Errorf("%s: %w", done.Status, cmp.Or(ctx.Err(), context.Canceled))
		}
		return fmt.Errorf("%s: %s", done.Status, done.Reason)
	})
	return result, err
}

// Undo takes back the latest task that changed files and has not been undone, as
// `lode undo` does. Other changes stay; if one is in the way, the error is
// [ErrConflict] and names it. The model is told at its next task.
func (c *Conversation) Undo(ctx context.Context) (undone Undone, err error) {
	err = c.work(ctx, func(ctx context.Context) error {
		outcome, err := c.inner.Undo(ctx)
		switch {
		case errors.Is(err, undo.ErrNoTask):
			return ErrNothingToUndo
		case len(outcome.Conflicts) > 0:
			var paths []string
			for _, conflict := range outcome.Conflicts {
				paths = append(paths, fmt.Sprintf("%q (%s)", conflict.Path, conflict.Reason))
			}
			return fmt.Errorf("%w: %s", ErrConflict, strings.Join(paths, ", "))
		}
		for _, file := range outcome.Files {
			undone.Restored = append(undone.Restored, file.Path)
		}
		for _, left := range outcome.Left {
			undone.Left = append(undone.Left, left.Path)
			if left.Lost {
				err = errors.Join(err, fmt.Errorf("%q could not be restored: %s", left.Path, left.Reason))
			}
		}
		return err
	})
	return undone, err
}

// work runs do alone, with a context that Close also ends.
func (c *Conversation) work(ctx context.Context, do func(context.Context) error) error {
	alone := c.working.TryLock()
	if alone {
		defer c.working.Unlock()
	}
	if c.life.Err() != nil {
		return ErrClosed
	} else if !alone {
		return ErrBusy
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	return do(ctx)
}

// Close interrupts a running task and waits for it, so a callback must not call
// it. It then stops what the conversation started, and frees the session to be
// resumed. It may be called more than once.
func (c *Conversation) Close() error {
	c.end()
	c.working.Lock()
	defer c.working.Unlock()
	c.inner.Close()
	return nil
}
