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
	maxStreams = 4
	frameTime  = 30 * time.Millisecond // between batches, so that pieces of text are joined
	pulseTime  = 15 * time.Second
	// maxBacklog is the most events that a page catches up with; past that it starts anew.
	maxBacklog = 2000
)

// streams are those that are open, the oldest first. Each has a channel that is closed to park it.
type streams struct {
	mu   sync.Mutex
	open []chan struct{}
}

func (s *streams) join() (parked <-chan struct{}, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := make(chan struct{})
	if s.open = append(s.open, own); len(s.open) > maxStreams {
		close(s.open[0])
		s.open = s.open[1:]
	}
	return own, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open = slices.DeleteFunc(s.open, func(other chan struct{}) bool { return other == own })
	}
}

// reader is how far one page has come.
type reader struct {
	seq      int // -1 if it has nothing
	state    *chat.State
	question *command.Question
	speaker  speaker
}

// catchUp gives the events that bring the page to now.
func (r *reader) catchUp(now moment) (events []object) {
	if now.halfway {
		return nil
	}
	from := now.index(r.seq + 1)
	missed := from < len(now.records) && now.records[from].seq != r.seq+1
	if r.seq < now.past || r.seq > now.last || missed || now.last-r.seq > maxBacklog {
		start := now.pageBefore(len(now.records))
		events = append(events, object{"type": "reset", "seq": now.last, "events": show(now.records[start:], true), "earlier": now.earlier(start), "trimmed": now.trimmed})
		for _, news := range now.records[from:] { // such as the message that /tree takes back
			if _, asks := news.event.(command.Request); asks && r.seq >= 0 {
				events = append(events, viewEvent(news.event))
			}
		}
		*r = reader{}
	} else {
		events = show(now.records[from:], false)
	}
	r.seq = now.last
	if event := r.speaker.next(now.speech); event != nil {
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
	if r.state, r.question = now.state, now.question; now.closed {
		events = append(events, object{"type": "closed"})
	}
	return events
}

func (s *Server) streamEvents(r *http.Request, c *liveChat) (any, error) {
	after, err := number(r, "after", -1)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		parked, leave := s.streams.join()
		defer leave()
		w.Header().Set("Content-Type", "text/event-stream")
		page, events := reader{seq: after}, []object{{"type": "hello", "chat": c.id}}
		for {
			now, changed := c.feed.look()
			now.speech.text = s.hideKeysSoFar(now.speech.text)
			if s.sendEvents(w, append(events, page.catchUp(now)...)) != nil || now.closed {
				return
			}
			events = nil
			pause := time.After(frameTime)
			select {
			case <-changed:
				<-pause
			case <-time.After(pulseTime):
			case <-parked:
				_ = s.sendEvents(w, []object{{"type": "parked"}}) // it ends either way
				return
			case <-r.Context().Done():
				if now, _ = c.feed.look(); !now.closed {
					return
				}
			}
		}
	}), err
}

// sendEvents sends a comment for want of events, which finds out a connection that has died.
func (s *Server) sendEvents(w http.ResponseWriter, events []object) error {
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
	allowWrite(w)
	if _, err := io.WriteString(w, s.hideKeys(string(batch))); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
