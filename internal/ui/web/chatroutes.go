package web

import (
	"net/http"
	"slices"
	"unicode/utf16"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
)

func showChat(_ *http.Request, c *liveChat) (any, error) { return c.listing(), nil }

func (c *liveChat) listing() object {
	return object{"id": c.id, "session": c.session(), "state": c.State(), "asking": !c.feed.asksNothing()}
}

func (s *Server) listChats(*http.Request) (any, error) {
	list := []object{}
	for _, c := range s.chats.all() {
		list = append(list, c.listing())
	}
	return object{"chats": list}, nil
}

// openChat refuses here what it can foresee: the chat itself would go on with a new session.
func (s *Server) openChat(r *http.Request) (any, error) {
	var body struct {
		Dir     string `json:"dir"`
		Session string `json:"session"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	s.chats.opening.Lock()
	defer s.chats.opening.Unlock()
	options := chat.Options{Launcher: s.launcher}
	var err error
	if body.Session == "" {
		if options.Dir, err = s.folderAt(body.Dir); err == nil {
			_, err = s.launcher.Project(app.Launch{Dir: options.Dir})
		}
	} else {
		var open *liveChat
		if open, err = s.takeUp(r, body.Session, &options); open != nil {
			return open.listing(), nil
		}
	}
	if err != nil {
		return nil, orStatus(http.StatusBadRequest, err)
	}
	c, err := s.chats.open(options)
	if err != nil {
		return nil, err
	}
	return c.listing(), nil
}

// takeUp gives the chat that has the session open, or else fills in options for one.
func (s *Server) takeUp(r *http.Request, id string, options *chat.Options) (*liveChat, error) {
	saved, err := app.FindSession(id)
	if err != nil {
		return nil, err
	}
	if c := s.chats.holding(saved.ID); c != nil {
		if s.chats.use(r.Context(), c.id) != nil {
			return c, nil
		}
		s.chats.close(c)
	}
	history, err := app.Resumable(saved, "")
	if err == nil {
		options.Dir, options.Session = history.Header().Root, saved.ID
	}
	return nil, err
}

func (s *Server) closeChat(_ *http.Request, c *liveChat) (any, error) {
	s.chats.close(c)
	return nil, nil
}

func stopChat(_ *http.Request, c *liveChat) (any, error) {
	c.Stop()
	return nil, nil
}

func answerQuestion(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		ID int `json:"id"`
		command.Answer
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	return nil, orStatus(http.StatusBadRequest, c.Answer(body.ID, body.Answer))
}

// chooseMode goes through the command, which knows when a mode needs confirming.
func chooseMode(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		Mode approve.Mode `json:"mode"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	if body.Mode == "" {
		c.CycleMode()
		return nil, nil
	}
	if !slices.ContainsFunc(app.Modes(), func(m app.ModeListing) bool { return m.Mode == body.Mode }) {
		return nil, badRequest("%q is no mode: the chat's commands list them", body.Mode)
	}
	return nil, orStatus(http.StatusBadRequest, c.Submit(chat.Input{Text: "/permissions " + string(body.Mode)}))
}

func (s *Server) listModels(r *http.Request, c *liveChat) (any, error) {
	models, err := s.launcher.Models(r.Context(), app.Launch{Dir: c.State().Dir})
	return object{"models": listed(models), "thinking_levels": provider.ThinkingLevels()}, err
}

func listCommands(_ *http.Request, c *liveChat) (any, error) {
	var modes []object
	for _, m := range app.Modes() {
		modes = append(modes, object{"mode": m.Mode, "name": m.Name, "about": m.About})
	}
	return object{"commands": c.Commands(), "modes": modes}, nil
}

// completeInput counts as JavaScript does, in UTF-16.
func completeInput(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		Before string `json:"before"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	completions, units := c.Complete(r.Context(), body.Before), map[int]int{}
	for i, completion := range completions {
		if _, known := units[completion.Start]; !known {
			units[completion.Start] = len(utf16.Encode([]rune(body.Before[:completion.Start])))
		}
		completions[i].Start = units[completion.Start]
	}
	return object{"completions": listed(completions)}, nil
}
