// Package chat queues what a user enters for an [app.Conversation], and publishes the outcome as events. It has no
// interface of its own: the terminal and the web client paint it.
package chat

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat/complete"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/project"
)

// Options say where a chat begins.
type Options struct {
	Launcher app.Launcher
	Dir      string
	Session  string   // the id, or its start, of one to resume
	Aside    bool     // it is a side conversation, which only reads and so may run beside another chat's work
	Unheard  ShellLog // of an earlier chat in that session
	// Emit gets the events of the agent, of commands and of this package, one at a time and in order, on a goroutine
	// of the chat's. It may block, and may call the chat. Each of the user's messages comes as an [event.Said].
	Emit func(event.Event)
	// Panicked, if not nil, is called on any goroutine of the chat's that panics, Emit's too. The chat is then good
	// only for Close.
	Panicked func(cause any)
}

// Chat is safe for concurrent use, and only Complete, Undo, Redo and Close wait for anything.
type Chat struct {
	out       *outbox
	status    *status
	queue     *queue
	questions *questions
	opener    *opener
	runner    *runner
	completer *complete.Completer

	opened   chan struct{} // closed once the first opening is over, however it went
	end      context.CancelFunc
	closing  sync.Once
	learning atomic.Bool
}

var (
	// ErrClosed means that the chat has been closed.
	ErrClosed = errors.New("the chat is closed")
	// ErrNotNow is the kind of a refusal whose cause is how the chat stands, and not what was entered.
	ErrNotNow = errors.New("not now")
)

func notNow(why string) error { return errkind.Mark(ErrNotNow, errors.New(why)) }

// Open returns at once. The index, the model and the session open behind it, and what is entered meanwhile waits for
// them. The caller must close it.
func Open(options Options) *Chat {
	life, end := context.WithCancel(context.Background())
	guard := panicGuard(options.Panicked)
	out := newOutbox(options.Emit, guard.spawn)
	status := &status{out: out, state: State{Dir: absolute(options.Dir), Mode: approve.Default}}
	notices := &notices{out: out, said: map[string]bool{}}
	c := &Chat{
		out: out, status: status, opened: make(chan struct{}), end: end,
		questions: &questions{out: out, status: status, slot: make(chan struct{}, 1)},
		completer: complete.New(life, guard.spawn),
	}
	c.queue = &queue{out: out, life: life, guard: guard, update: status.update, ended: c.jobEnded}
	status.queue = c.queue
	c.runner = &runner{out: out, status: status, queue: c.queue, notices: notices, env: c.env, ran: options.Unheard}
	c.opener = &opener{
		launcher: options.Launcher, aside: options.Aside, life: life, guard: guard, status: status, notices: notices,
		hooks: app.Launch{
			Approver: c.questions, Ask: c.questions.askForModel, Emit: c.runner.relay,
			Notify: notices.add, Progress: status.progress,
		},
		left: c.runner.ran.clear,
	}
	out.put(status.state)
	status.update(func() {
		c.queue.push(&job{opening: true, run: func(ctx context.Context) error { return c.start(ctx, options.Session) }})
	})
	return c
}

// start is the first job. Without a model it queues the welcome, unless the user has entered something: a message
// asks for a model itself, and a command may need none.
func (c *Chat) start(ctx context.Context, session string) error {
	defer close(c.opened)
	setup, err := c.opener.firstSetup(session, c.env().Fail)
	if err != nil {
		return err
	}
	err = c.opener.enter(ctx, setup, command.Destination{Session: c.opener.wanted})
	if !errors.Is(err, provider.ErrNoModel) {
		return command.NotOpened(err)
	}
	welcome := func(ctx context.Context) error { return notTaken(command.Welcome(ctx, c.env())) }
	c.status.update(func() {
		if len(c.queue.main.waiting) == 0 {
			c.queue.push(&job{run: welcome})
		}
	})
	return nil
}

// jobEnded shows a job's error, and brings the state in line with what the job did.
func (c *Chat) jobEnded(ctx context.Context, err error) {
	if err != nil && !errors.Is(err, command.ErrDismissed) && ctx.Err() == nil {
		c.env().Fail(err)
	}
	c.status.update(c.status.measure)
	c.status.update(c.status.findPlan)
}

// env describes the chat as it is now, for one command.
func (c *Chat) env() *command.Env {
	state := c.State()
	return &command.Env{
		Dir: state.Dir, Mode: state.Mode, Plan: state.Plan, Aside: c.opener.aside,
		Conversation: c.status.current(), Project: c.Project(),
		Show: c.out.put, Ask: c.questions.ask, Work: c.runner.work, Open: c.opener.open,
		Setup:   func() (app.Setup, error) { return c.opener.setup("") },
		SetMode: func(mode approve.Mode) { c.status.update(func() { c.status.setMode(mode) }) },
		Replay:  func() { c.status.update(c.status.replay) },
		Submit:  func(text string) error { return c.Submit(Input{Text: text}) },
	}
}

// Close stops the work, and releases the session. ctx bounds the wait for what is being learned. Events that the
// client has not yet taken are dropped.
func (c *Chat) Close(ctx context.Context) {
	c.closing.Do(func() {
		c.out.close()
		c.status.update(c.end) // under the lock, so that no worker starts after it
		c.queue.workers.Wait()
		if conversation := c.status.current(); conversation != nil {
			c.learning.Store(true)
			conversation.FinishLearning(ctx)
			c.learning.Store(false)
			conversation.Close()
		}
		c.opener.folder.Load().close()
	})
}

// Unheard has the !commands of which the model was yet to hear. The chat must be closed.
func (c *Chat) Unheard() ShellLog { return c.runner.ran }

// Unsent lists what the user entered and the journal lacks, as it waits for its turn or to be given back.
func (c *Chat) Unsent() (inputs []Input) {
	c.status.update(func() {
		if now := c.queue.main.now; now != nil {
			inputs = slices.Clone(now.returned)
		}
		inputs = append(inputs, c.queue.main.inputs()...)
	})
	return inputs
}

// Learning reports whether Close is waiting for what is being learned.
func (c *Chat) Learning() bool { return c.learning.Load() }

// State is the latest.
func (c *Chat) State() State { return c.status.snapshot() }

// Project is nil until the folder is open, and if it cannot be.
func (c *Chat) Project() *project.Project {
	if f := c.opener.folder.Load(); f != nil {
		return f.Project
	}
	return nil
}

// Tree is the session's journal as the chat has it, or nil if that session is not the open one.
func (c *Chat) Tree(id string) session.Tree {
	if conversation := c.status.current(); conversation != nil && conversation.Journal().ID() == id {
		return conversation.Journal().Tree()
	}
	return nil
}

// Commands lists lode's own, and then the user's templates and skills.
func (c *Chat) Commands() []command.Command { return command.List(c.status.settings(), c.opener.aside) }

// Complete offers /commands, their arguments, @files and @symbols for the text before the cursor, best first.
func (c *Chat) Complete(ctx context.Context, before string) []complete.Completion {
	return c.completer.Complete(ctx, c.env(), c.Commands, before)
}

// Answer answers the open [command.Question]. After an error it is still open, if it was.
func (c *Chat) Answer(id int, answer command.Answer) error { return c.questions.answer(id, answer) }

// CycleMode goes to the next permission mode. Bypass is among them only if the chat began in it.
func (c *Chat) CycleMode() { c.status.update(c.status.cycleMode) }

// Stop ends the running task or command. What was waiting for it comes back as a [command.Draft].
func (c *Chat) Stop() {
	c.status.update(func() {
		c.runner.accepting = false
		c.queue.stop()
	})
}

// panicGuard is [Options.Panicked].
type panicGuard func(cause any)

// run calls work, and reports its panic.
func (report panicGuard) run(work func()) {
	defer func() {
		if report == nil {
			return
		}
		if cause := recover(); cause != nil {
			report(cause)
		}
	}()
	work()
}

func (report panicGuard) spawn(work func()) { go report.run(work) }

func absolute(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}
