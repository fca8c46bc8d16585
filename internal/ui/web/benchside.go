package web

import (
	"context"
	"net/http"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
)

// openSide gives the chat's side conversation, and opens one with the same model if it has none.
func (s *Server) openSide(r *http.Request, c *liveChat) (any, error) {
	s.chats.opening.Lock()
	defer s.chats.opening.Unlock()
	if c.side != nil && s.chats.use(r.Context(), c.side.id) != nil {
		return c.side.listing(), nil
	}
	state := c.State()
	side, err := s.chats.open(chat.Options{Dir: state.Dir, Aside: true, Launcher: func(dir, journal string, notify func(string)) (app.Setup, error) {
		setup, err := s.launcher(dir, journal, notify)
		if err == nil && state.Model != "" {
			setup.Choose(state.Model)
		}
		return setup, err
	}})
	if err != nil {
		return nil, err
	}
	c.side = side
	needed, release := context.WithCancel(context.Background())
	s.chats.use(needed, side.id)
	go func() {
		defer release()
		for now, changed := c.feed.look(); !now.closed; now, changed = c.feed.look() {
			<-changed
		}
	}()
	return side.listing(), nil
}
