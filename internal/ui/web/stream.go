package web

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
)

const (
	// maxStreams leaves two of a browser's six connections to a host for other requests.
	maxStreams    = 4
	frameTime     = 30 * time.Millisecond // between batches, so that pieces of text are joined
	keepAliveTime = 15 * time.Second
	// maxBacklog is the most events that a page catches up with; past that it starts anew.
	maxBacklog = 2000
)

// streams sends chats' events to pages. Past maxStreams it parks the oldest: that ends, and its page waits for the user.
type streams struct {
	mask *keyMask

	mu   sync.Mutex
	open []chan struct{} // the oldest first; each is closed to park its stream
}

func (s *streams) join() (parked <-chan struct{}, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := make(chan struct{})
	s.open = append(s.open, own)
	if len(s.open) > maxStreams {
		close(s.open[0])
		s.open = s.open[1:]
	}
	return own, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open = slices.DeleteFunc(s.open, func(other chan struct{}) bool { return other == own })
	}
}

// cursor is how far one page has come.
type cursor struct {
	seq      int // -1 if it has nothing
	state    *chat.State
	question *command.Question
	partial  partialRenderer
}

// catchUp gives the events that bring the page to now. It skips a state or a question that has come and gone meanwhile.
func (r *cursor) catchUp(now snapshot) (events []object) {
	if now.loading {
		return nil
	}
	from := now.index(r.seq + 1)
	missed := from < len(now.records) && now.records[from].seq != r.seq+1
	if r.seq < now.resetAt || r.seq > now.last || missed || now.last-r.seq > maxBacklog {
		reset := now.page(len(now.records))
		reset["type"], reset["seq"] = "reset", now.last
		events = append(events, reset)
		due := now.records[from:] // a request is still due, such as the draft that /tree gives back
		if r.seq < 0 {
			due = now.drafts
		}
		for _, unseen := range due {
			if _, isRequest := unseen.event.(command.Request); isRequest {
				events = append(events, viewEvent(unseen.event))
			}
		}
		*r = cursor{}
	} else {
		for _, unseen := range now.records[from:] {
			events = append(events, unseen.forPage())
		}
	}
	r.seq = now.last
	if event := r.partial.next(now.partial); event != nil {
		events = append(events, event)
	}
	if r.question != now.question && r.question != nil {
		events = append(events, viewEvent(chat.Settled{ID: r.question.ID}))
	}
	if r.state != now.state {
		events = append(events, viewEvent(*now.state))
	}
	if r.question != now.question && now.question != nil {
		events = append(events, viewEvent(*now.question))
	}
	r.state, r.question = now.state, now.question
	if now.closed {
		events = append(events, object{"type": "closed"})
	}
	return events
}

func hello(chat string) object { return object{"type": "hello", "chat": chat} }

func (s *streams) serve(r request) (any, error) {
	c := r.chat
	after, err := r.number("after", -1)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		parked, leave := s.join()
		defer leave()
		w.Header().Set("Content-Type", "text/event-stream")
		page, events := cursor{seq: after}, []object{hello(c.id)}
		for {
			now, changed := c.feed.watch()
			now.partial.text = s.mask.hidePartial(now.partial.text)
			if s.send(w, append(events, page.catchUp(now)...)) != nil || now.closed {
				return
			}
			if c.feed.deliver(page.seq) {
				c.unsent.sync(c)
			}
			events = nil
			pause := time.After(frameTime)
			select {
			case <-changed:
				<-pause
			case <-time.After(keepAliveTime):
			case <-parked:
				_ = s.send(w, []object{{"type": "parked"}}) // it ends either way
				return
			case <-r.Context().Done():
				if now, _ = c.feed.watch(); !now.closed {
					return
				}
			}
		}
	}), err
}

// send writes a comment if there are no events, to detect a dead connection.
func (s *streams) send(w http.ResponseWriter, events []object) error {
	var batch []byte
	for _, event := range events {
		data, err := encode(event)
		if err != nil {
			return err
		}
		if seq, numbered := event["seq"]; numbered {
			batch = fmt.Appendf(batch, "id: %d\n", seq)
		}
		batch = fmt.Appendf(batch, "data: %s\n", data)
	}
	if batch == nil {
		batch = []byte(":\n\n")
	}
	setWriteDeadline(w)
	if _, err := io.WriteString(w, s.mask.hide(string(batch))); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
