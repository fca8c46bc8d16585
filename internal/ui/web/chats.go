package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
)

const (
	maxChats = 32
	// idleTime is how long an idle chat that no page shows keeps its session. It outlasts a reload.
	idleTime = 10 * time.Second
	// jobsPatience is how many times as long it does so with a background job, which would end with it.
	jobsPatience = 180
	// closingTime bounds the wait for a closing chat to save facts to memory.
	closingTime = 10 * time.Second
)

// liveChat is a chat that is open in the server.
type liveChat struct {
	*chat.Chat
	id      string
	resumes string // the session that it was opened for, if any
	feed    *feed
	aside   bool
	side    atomic.Pointer[liveChat] // its side conversation
	unsent  unsent

	life      context.Context // ends once it has closed
	endLife   context.CancelFunc
	closeOnce sync.Once

	// These are guarded by chats.mu.
	users    int // requests in progress, streams among them
	lastUsed time.Time
	closing  bool
	idle     bool // it is closing by itself
}

// session is the one that c has, or is opening.
func (c *liveChat) session() string { return cmp.Or(c.State().Session, c.resumes) }

// working is false for a chat that only asks which model to use.
func (c *liveChat) working() bool {
	state := c.State()
	return state.Busy && (state.Session != "" || len(state.Waiting) > 0 || !c.feed.asking())
}

// release closes the chat itself. A panic in that must not end the others, or leave its closers waiting.
func (c *liveChat) release() {
	defer func() {
		if cause := recover(); cause != nil {
			c.logPanic(cause)
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), closingTime)
	defer cancel()
	c.Close(ctx)
}

func (c *liveChat) logPanic(cause any) {
	log.Printf("chat %s failed: %v\n%s", c.id, cause, debug.Stack())
}

// chats keeps those that are open or closing, and closes those that nobody uses.
type chats struct {
	launcher app.Launcher
	base     baseDir
	idleTime time.Duration
	opening  sync.Mutex // keeps two requests from each opening a chat for one session

	mu    sync.Mutex
	list  []*liveChat // the oldest first
	left  []leftovers // the oldest first
	ended bool
}

func (cs *chats) open(options chat.Options, shells ...placedShell) (*liveChat, error) {
	cs.makeRoom()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.ended {
		return nil, failure(http.StatusServiceUnavailable, "the server is closing: start `lode web` again")
	} else if len(cs.list) >= maxChats {
		return nil, failure(http.StatusTooManyRequests, "%d chats are open, which is the limit: stop one, or close its page", maxChats)
	}
	c := &liveChat{id: strings.ToLower(rand.Text()[:12]), resumes: options.Session, aside: options.Aside}
	c.feed, c.lastUsed = newFeed(shells...), time.Now()
	opened := make(chan struct{})
	defer close(opened)
	c.life, c.endLife = context.WithCancel(context.Background())
	options.Emit = func(ev event.Event) {
		<-opened
		c.feed.take(ev)
		switch ev.(type) {
		case chat.State, command.Request:
			c.unsent.sync(c)
		}
	}
	options.Panicked = func(cause any) { cs.abandon(c, cause) }
	c.Chat = chat.Open(options)
	cs.list = append(cs.list, c)
	go cs.closeWhenIdle(c)
	return c, nil
}

// abandon ends a chat that has panicked.
func (cs *chats) abandon(c *liveChat, cause any) {
	c.logPanic(cause)
	c.feed.take(event.Notice{Text: fmt.Sprintf("this chat has ended on a fault in lode (%v): "+
		"open its session again to go on; `lode web` has printed the details", cause)})
	go cs.close(c) // closing waits for the goroutine that panicked, which is this one
}

func (cs *chats) closeWhenIdle(c *liveChat) {
	for closing := false; !closing; {
		time.Sleep(cs.idleTime / 10)
		needed := c.working() || cs.isUnused(c) && c.lingers()
		patience := cs.idleTime
		if len(c.State().Jobs) > 0 {
			patience *= jobsPatience
		}
		cs.mu.Lock()
		if needed || c.users > 0 {
			c.lastUsed = time.Now()
		}
		c.idle = !c.closing && time.Since(c.lastUsed) > patience
		c.closing = c.closing || c.idle
		closing = c.closing
		cs.mu.Unlock()
	}
	cs.close(c)
}

// close returns once the session is free, also if another call is closing it.
func (cs *chats) close(c *liveChat) {
	c.closeOnce.Do(func() {
		cs.mu.Lock()
		idle := c.idle
		c.closing = true
		cs.mu.Unlock()
		c.release()
		if idle {
			cs.keepLeftovers(c)
		}
		cs.mu.Lock()
		cs.list = slices.DeleteFunc(cs.list, func(other *liveChat) bool { return other == c })
		cs.mu.Unlock()
		c.feed.close()
		c.endLife()
	})
}

func (cs *chats) closeAll() {
	cs.mu.Lock()
	cs.ended = true
	cs.mu.Unlock()
	var closers sync.WaitGroup
	for _, c := range cs.all() {
		closers.Go(func() { cs.close(c) })
	}
	closers.Wait()
}

func (cs *chats) all() []*liveChat {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return slices.Clone(cs.list)
}

func (cs *chats) dirs() (dirs []string) {
	for _, c := range cs.all() {
		dirs = append(dirs, c.State().Dir)
	}
	return dirs
}

// holding is the chat of a session, or nil. It may be closing.
func (cs *chats) holding(session string) *liveChat {
	for _, c := range cs.all() {
		if c.session() == session {
			return c
		}
	}
	return nil
}

// use keeps a chat from closing by itself until ctx ends. It is nil if there is none, or it is closing.
func (cs *chats) use(ctx context.Context, id string) *liveChat {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	at := slices.IndexFunc(cs.list, func(c *liveChat) bool { return c.id == id && !c.closing })
	if at < 0 {
		return nil
	}
	c := cs.list[at]
	c.users++
	context.AfterFunc(ctx, func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		c.users, c.lastUsed = c.users-1, time.Now()
	})
	return c
}

// resolve finds the route's {chat} for handle, if the route has one.
func (cs *chats) resolve(handle handler) handler {
	return func(r request) (any, error) {
		if id := r.PathValue("chat"); id != "" {
			r.chat = cs.use(r.Context(), id)
			if r.chat == nil {
				return nil, failure(http.StatusNotFound, "that chat is not open: open its session again")
			}
		}
		return handle(r)
	}
}
