// Package tui is the terminal client. It renders a [chat.Chat] inline, and adds no behaviour of its own.
package tui

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/tui/feed"
	"github.com/lode/lode/internal/ui/tui/input"
	"github.com/lode/lode/internal/ui/tui/screen"
)

// Options say what to open, and on which terminal.
type Options struct {
	Chat    chat.Options // but for Emit and Panicked
	Message string       // to begin with, if any
	History *input.History
	In, Out *os.File
}

const (
	frameGap   = 16 * time.Millisecond
	colourWait = 30 * time.Millisecond // for the terminal to tell its background
	resizeGap  = 60 * time.Millisecond // a terminal that is being dragged is not drawn on
	closeWait  = 10 * time.Second      // for what is being learned
)

// client is touched by one goroutine alone. Others send to its inbox.
type client struct {
	chat    *chat.Chat
	screen  *screen.Screen
	inbox   chan uv.Event
	ended   chan struct{}
	signals chan os.Signal

	theme       *markup.Theme
	width, rows int
	feed        *feed.Feed
	editor      *input.Model
	question    *question
	pager       *pager

	state        chat.State
	busySince    time.Time
	hasMessage   bool // the session has a message
	afterCommand bool // the user has given a command or an answer, and the model has not worked since
	flash        flash
	quits        bool
}

// Run holds the terminal until the user quits or a signal comes, which gives
// [context.Canceled]. It returns the session, if there is one to take up again.
func Run(options Options) (session string, err error) {
	c := &client{inbox: make(chan uv.Event, 256), ended: make(chan struct{}), signals: make(chan os.Signal, 1)}
	signal.Notify(c.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	if c.screen, err = screen.Open(options.In, options.Out); err != nil {
		signal.Stop(c.signals)
		return "", err
	}
	options.Chat.Emit = func(ev event.Event) { c.post(ev) }
	options.Chat.Panicked = func(cause any) { c.post(panicked(cause)) }
	c.chat = chat.Open(options.Chat)
	err = c.hold(options)

	close(c.ended)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Stop(c.signals)
	wait := closeWait
	if err != nil {
		wait = 0
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if c.hasMessage {
		session = c.chat.State().Session
	}
	slow := time.AfterFunc(time.Second, func() {
		if c.chat.Learning() {
			fmt.Fprintln(options.Out, "Asking the model what to remember of your messages; Ctrl-C skips it.")
		} else {
			fmt.Fprintln(options.Out, "Waiting for commands, servers and indexing to stop.")
		}
	})
	defer slow.Stop()
	c.chat.Close(ctx)
	return session, err
}

// hold gives the terminal back, whatever happens.
func (c *client) hold(options Options) (err error) {
	defer c.screen.Close()
	defer func() {
		if cause := recover(); cause != nil {
			err = panicked(cause)
		}
	}()
	c.theme = markup.ThemeFor(options.Out)
	c.editor = input.New(input.Options{Complete: c.chat.Complete, Send: c.submit, History: options.History, Shell: true})
	c.feed, c.state = feed.New(c.theme, 0), c.chat.State()
	c.measure()
	if options.Message != "" {
		c.submit(chat.Input{Text: options.Message})
	}
	c.awaitColours()
	c.screen.Print(c.banner(options.Chat.Dir)...)
	err = c.loop()
	c.feed.EndReply()
	c.screen.Print(append(c.feed.Final(), "")...)
	return err
}

// awaitColours delays the first lines a little, as they cannot be coloured again.
func (c *client) awaitColours() {
	for limit := time.After(colourWait); ; {
		select {
		case ev, open := <-c.screen.Events():
			if c.input(ev); !open || c.screen.Saw(ev) {
				return
			}
		case <-limit:
			return
		}
	}
}

// loop draws soon after each change, and otherwise only while something on the screen moves.
func (c *client) loop() error {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)

	paint := time.NewTimer(0)
	defer paint.Stop()
	var earliest time.Time
	for !c.quits && c.screen.Err() == nil {
		select {
		case <-paint.C:
			c.draw()
			if earliest = time.Now().Add(frameGap); c.isAnimated() {
				paint.Reset(tick)
			}
			continue
		case <-c.signals:
			return context.Canceled
		case <-resized:
			earliest = time.Now().Add(resizeGap)
			c.measure()
		case ev, open := <-c.screen.Events():
			if err, failed := ev.(error); failed {
				return panicked(err)
			} else if !open {
				return context.Canceled
			}
			c.screen.Saw(ev)
			c.input(ev)
		case message := <-c.inbox:
			if failure, failed := message.(crash); failed {
				return failure
			}
			c.receive(message)
		}
		paint.Reset(time.Until(earliest))
	}
	return c.screen.Err()
}

func (c *client) post(message uv.Event) {
	select {
	case c.inbox <- message:
	case <-c.ended:
	}
}

// start runs a command of an editor's, and posts its result.
func (c *client) start(cmd input.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				c.post(panicked(cause))
			}
		}()
		c.post(cmd())
	}()
}

type crash struct{ error }

func panicked(cause any) crash {
	return crash{fmt.Errorf("the terminal client failed, which is a fault in lode: %v\n%s", cause, debug.Stack())}
}
