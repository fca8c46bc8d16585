package web

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
)

const (
	maxChats = 32
	// lingerTime is how long an idle chat that no page shows keeps its session. It outlasts a reload.
	lingerTime = 10 * time.Second
)

// liveChat is a chat that is open in the server.
type liveChat struct {
	*chat.Chat
	id     string
	wanted string // the session that it was opened for
	feed   *feed
	side   *liveChat // its side conversation, which it keeps open; this belongs to chats.opening

	// These belong to chats.mu.
	users  int // requests in progress, streams among them
	needed time.Time
	closed chan struct{} // nil until it begins to close
}

// session is the one that c has, or is opening.
func (c *liveChat) session() string {
	if id := c.State().Session; id != "" {
		return id
	}
	return c.wanted
}

// working is false for a chat that only asks which model to use.
func (c *liveChat) working() bool {
	state := c.State()
	return state.Busy && (state.Session != "" || len(state.Waiting) > 0 || c.feed.asksNothing())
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

// chats are those that are open or closing, the oldest first.
type chats struct {
	linger  time.Duration
	opening sync.Mutex // held from the look for a session's chat until there is one

	mu    sync.Mutex
	list  []*liveChat
	ended bool
}

func (cs *chats) open(options chat.Options) (*liveChat, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.ended {
		return nil, refuse(http.StatusServiceUnavailable, "the server is closing: start `lode web` again")
	} else if len(cs.list) >= maxChats {
		return nil, refuse(http.StatusTooManyRequests, "%d chats are open, which is the limit: stop one, or close its page", maxChats)
	}
	c := &liveChat{id: strings.ToLower(rand.Text()[:12]), wanted: options.Session, feed: newFeed(), needed: time.Now()}
	options.Emit = c.feed.take
	options.Panicked = func(cause any) { cs.abandon(c, cause) }
	c.Chat = chat.Open(options)
	cs.list = append(cs.list, c)
	go cs.closeWhenLeft(c)
	return c, nil
}

// abandon ends a chat that has panicked. It runs on the goroutine that did, for which closing waits.
func (cs *chats) abandon(c *liveChat, cause any) {
	c.logPanic(cause)
	c.feed.take(event.Notice{Text: fmt.Sprintf("this chat has ended on a fault in lode (%v): open its session again to go on; `lode web` has printed the details", cause)})
	go cs.close(c)
}

func (cs *chats) closeWhenLeft(c *liveChat) {
	ticker := time.NewTicker(cs.linger / 10)
	defer ticker.Stop()
	for range ticker.C {
		working := c.working()
		cs.mu.Lock()
		if working || c.users > 0 {
			c.needed = time.Now()
		}
		if c.closed != nil || time.Since(c.needed) > cs.linger {
			cs.closeAndUnlock(c)
			return
		}
		cs.mu.Unlock()
	}
}

// close returns once the session is free.
func (cs *chats) close(c *liveChat) {
	cs.mu.Lock()
	cs.closeAndUnlock(c)
}

func (cs *chats) closeAndUnlock(c *liveChat) {
	if c.closed != nil {
		cs.mu.Unlock()
		<-c.closed
		return
	}
	c.closed = make(chan struct{})
	cs.mu.Unlock()

	c.release()
	cs.mu.Lock()
	cs.list = slices.DeleteFunc(cs.list, func(other *liveChat) bool { return other == c })
	cs.mu.Unlock()
	close(c.closed)
	c.feed.close()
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
	at := slices.IndexFunc(cs.list, func(c *liveChat) bool { return c.id == id && c.closed == nil })
	if at < 0 {
		return nil
	}
	c := cs.list[at]
	c.users++
	context.AfterFunc(ctx, func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		c.users, c.needed = c.users-1, time.Now()
	})
	return c
}

// chatOf is the request's {chat}.
func (s *Server) chatOf(r *http.Request) (*liveChat, error) {
	if c := s.chats.use(r.Context(), r.PathValue("chat")); c != nil {
		return c, nil
	}
	return nil, refuse(http.StatusNotFound, "that chat is not open: open its session again")
}

// inChat makes a handler of a function that needs the request's {chat}.
func (s *Server) inChat(handle func(*http.Request, *liveChat) (any, error)) handler {
	return func(r *http.Request) (any, error) {
		c, err := s.chatOf(r)
		if err != nil {
			return nil, err
		}
		return handle(r, c)
	}
}
