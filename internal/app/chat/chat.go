// Package chat is an interactive conversation without an interface: what the
// user enters goes in, and events come out. The terminal and web clients render it.
package chat

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
)

// Options say where a chat begins.
type Options struct {
	Launcher app.Launcher
	Dir      string
	Session  string // the id, or its start, of one to take up
	Aside    bool   // it only reads, and so may run beside another chat's work
	// Emit gets the agent's events and this package's, one at a time and in
	// order, on a goroutine of the chat's. It may block, and may call the chat.
	// The user's messages come as [event.Said], also those of now.
	Emit func(event.Event)
	// Panicked, if not nil, is called on any goroutine of the chat's that panics, Emit's too. The chat is then good only for Close.
	Panicked func(cause any)
}

// Chat is safe for concurrent use, and only Complete, Undo and Close wait for anything.
type Chat struct {
	launcher app.Launcher
	aside    bool
	out      *outbox
	catalogs catalogs
	panicked func(cause any)
	learning atomic.Bool

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
	closing sync.Once
	opened  chan struct{} // closed once the first opening is over, however it went
	floor   chan struct{} // held while a question is open

	// These belong to the main lane.
	wanted string // the session to take up as soon as there is a model
	ran    []ran  // the !commands of which the model has yet to hear

	mu           sync.Mutex // never held while the client or a model is waited for
	state        State
	conversation *app.Conversation // nil while there is no model
	folder       *folder
	main, side   lane
	turn         *turn // nil unless the agent takes messages
	question     *asked
	questions    int
	remarks      remarks
	modeChosen   bool // state.Mode is the user's choice, and not a setting's
	mayBypass    bool
}

var (
	// ErrClosed means that the chat has been closed.
	ErrClosed = errors.New("the chat is closed")
	// ErrNotNow is the kind of a refusal whose cause is how the chat stands, and not what was entered.
	ErrNotNow = errors.New("not now")
)

// notNow is an [ErrNotNow] in words of its own.
type notNow string

func (e notNow) Error() string { return string(e) }
func (notNow) Unwrap() error   { return ErrNotNow }

// Open returns at once. The index, the model and the session open behind it,
// and what is entered meanwhile waits for them. The caller must close it.
func Open(options Options) *Chat {
	c := &Chat{launcher: options.Launcher, panicked: options.Panicked, opened: make(chan struct{}), floor: make(chan struct{}, 1)}
	c.out = newOutbox(options.Emit, c.spawn)
	if c.aside = options.Aside; c.aside {
		c.launcher = onlyReading(c.launcher)
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.state = State{Dir: absolute(options.Dir), Mode: approve.Default}
	c.out.put(c.state)
	c.update(func() {
		c.push(&c.main, &job{opening: true, run: func(ctx context.Context) error { return c.open(ctx, options.Session) }})
	})
	return c
}

// Close stops the work, and releases the session. ctx bounds the wait for what is being learned.
// Events that the client has not yet taken are dropped.
func (c *Chat) Close(ctx context.Context) {
	c.closing.Do(func() {
		c.out.close()
		c.update(c.end) // under the lock, so that no worker starts after it
		c.workers.Wait()
		if conversation := c.current(); conversation != nil {
			c.learning.Store(true)
			conversation.FinishLearning(ctx)
			c.learning.Store(false)
			conversation.Close()
		}
		c.folder.close()
	})
}

// spawn runs work on a goroutine whose panic goes to [Options.Panicked].
func (c *Chat) spawn(work func()) {
	go func() {
		defer c.reportPanic()
		work()
	}()
}

func (c *Chat) reportPanic() {
	if c.panicked != nil {
		if cause := recover(); cause != nil {
			c.panicked(cause)
		}
	}
}

// Learning reports whether Close is waiting for what is being learned.
func (c *Chat) Learning() bool { return c.learning.Load() }

// current is nil while there is no model.
func (c *Chat) current() *app.Conversation {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.conversation
}

var errNoModel = notNow("no model is open: /model chooses one")

// withModel is the conversation, or else an error that says how to get one.
func (c *Chat) withModel() (*app.Conversation, error) {
	if conversation := c.current(); conversation != nil {
		return conversation, nil
	}
	return nil, errNoModel
}
