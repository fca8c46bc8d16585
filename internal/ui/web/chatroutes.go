package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textfile"
)

type chatListing struct {
	ID      string     `json:"id"`
	Session string     `json:"session"`
	State   chat.State `json:"state"`
	Asking  bool       `json:"asking"`
}

func (c *liveChat) listing() chatListing {
	return chatListing{c.id, c.session(), c.State(), c.feed.asking()}
}

func showChat(r request) (any, error) { return r.chat.listing(), nil }

func (cs *chats) listChats(request) (any, error) {
	list := []chatListing{}
	for _, c := range cs.all() {
		list = append(list, c.listing())
	}
	return object{"chats": list}, nil
}

type openBody struct {
	Dir     string `json:"dir"`
	Session string `json:"session"`
}

// openChat checks the folder or the session first, as the chat itself would only go on with a new session.
func (cs *chats) openChat(r request, body openBody) (any, error) {
	cs.opening.Lock()
	defer cs.opening.Unlock()
	var c *liveChat
	var err error
	if body.Session == "" {
		c, err = cs.openIn(body.Dir)
	} else {
		c, err = cs.resume(r.Context(), body.Session)
	}
	if err != nil {
		return nil, orStatus(http.StatusBadRequest, err)
	}
	return c.listing(), nil
}

func (cs *chats) openIn(path string) (*liveChat, error) {
	dir, err := cs.base.folder(path)
	if err != nil {
		return nil, err
	}
	if _, err := cs.launcher.Project(app.Launch{Dir: dir}); err != nil {
		return nil, err
	}
	return cs.open(chat.Options{Launcher: cs.launcher, Dir: dir})
}

// resume gives the chat that has the session open, or else opens one.
func (cs *chats) resume(ctx context.Context, id string) (*liveChat, error) {
	saved, err := app.FindSession(id)
	if err != nil {
		return nil, err
	}
	if c := cs.holding(saved.ID); c != nil {
		if cs.use(ctx, c.id) != nil {
			return c, nil
		}
		cs.close(c) // it is closing already, so this only waits
	}
	history, err := app.Resumable(saved, "")
	if err != nil {
		return nil, err
	}
	left := cs.takeLeftovers(func(l leftovers) bool { return l.session == saved.ID })
	defer left.letGo()
	options := chat.Options{Launcher: cs.launcher, Dir: history.Header().Root, Session: saved.ID, Unheard: left.unheard}
	c, err := cs.open(options, left.shells...)
	if err == nil && left.side != nil {
		c.side.Store(cs.use(c.life, left.side.id))
	}
	return c, err
}

// openSide gives the chat's side conversation, and opens one with the same model if it has none.
func (cs *chats) openSide(r request) (any, error) {
	cs.opening.Lock()
	defer cs.opening.Unlock()
	if side := r.chat.side.Load(); side != nil && cs.use(r.Context(), side.id) != nil {
		return side.listing(), nil
	}
	state := r.chat.State()
	sameModel := func(dir, journal string, notify func(string)) (app.Setup, error) {
		setup, err := cs.launcher(dir, journal, notify)
		if err == nil && state.Model != "" {
			setup.Choose(state.Model)
		}
		return setup, err
	}
	side, err := cs.open(chat.Options{Launcher: sameModel, Dir: state.Dir, Aside: true})
	if err != nil {
		return nil, err
	}
	r.chat.side.Store(side)
	cs.use(r.chat.life, side.id)
	return side.listing(), nil
}

func (cs *chats) closeChat(r request) (any, error) {
	cs.close(r.chat)
	return nil, nil
}

func (cs *chats) listModels(r request) (any, error) {
	models, err := cs.launcher.Models(r.Context(), app.Launch{Dir: r.chat.State().Dir})
	return object{"models": nonNil(models), "thinking_levels": provider.ThinkingLevels()}, err
}

func stopChat(r request) (any, error) {
	r.chat.Stop()
	return nil, nil
}

type answerBody struct {
	ID int `json:"id"`
	command.Answer
}

func answerQuestion(r request, body answerBody) (any, error) {
	return nil, orStatus(http.StatusBadRequest, r.chat.Answer(body.ID, body.Answer))
}

type modeBody struct {
	Mode approve.Mode `json:"mode"`
}

// chooseMode goes through the command, which knows when a mode needs confirming.
func chooseMode(r request, body modeBody) (any, error) {
	if body.Mode == "" {
		r.chat.CycleMode()
		return nil, nil
	}
	if !slices.ContainsFunc(app.Modes(), func(m app.ModeListing) bool { return m.Mode == body.Mode }) {
		return nil, badRequest("%q is no mode: the chat's commands list them", body.Mode)
	}
	return nil, orStatus(http.StatusBadRequest, r.chat.Submit(chat.Input{Text: "/permissions " + string(body.Mode)}))
}

func listCommands(r request) (any, error) {
	var modes []object
	for _, m := range app.Modes() {
		modes = append(modes, object{"mode": m.Mode, "name": m.Name, "about": m.About})
	}
	return object{"commands": r.chat.Commands(), "modes": modes}, nil
}

type completeBody struct {
	Before string `json:"before"`
}

// completeInput gives offsets in UTF-16 units, as JavaScript counts.
func completeInput(r request, body completeBody) (any, error) {
	completions, units := r.chat.Complete(r.Context(), body.Before), map[int]int{}
	for i, completion := range completions {
		if _, known := units[completion.Start]; !known {
			units[completion.Start] = len(utf16.Encode([]rune(body.Before[:completion.Start])))
		}
		completions[i].Start = units[completion.Start]
	}
	return object{"completions": nonNil(completions)}, nil
}

const maxFiles = 20

// upload is a file that was pasted or dropped.
type upload struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

type inputBody struct {
	Text     string   `json:"text"`
	Files    []upload `json:"files"`
	FollowUp bool     `json:"follow_up"`
}

func submitInput(r request, body inputBody) (any, error) {
	if len(body.Files) > maxFiles {
		return nil, badRequest("the message has %d files, and the limit is %d", len(body.Files), maxFiles)
	}
	input := chat.Input{Text: strings.TrimSpace(body.Text), FollowUp: body.FollowUp}
	for _, file := range body.Files {
		if err := addAttachment(&input, file); err != nil {
			return nil, badRequest("%s cannot be sent: %v", file.Name, err)
		}
	}
	return nil, orStatus(http.StatusBadRequest, r.chat.Submit(input))
}

// addAttachment adds an image, or a text file. A command takes no text file.
func addAttachment(input *chat.Input, file upload) (err error) {
	input.Images, err = app.AddImage(input.Images, file.Data)
	if !errors.Is(err, app.ErrNoImage) {
		return err
	}
	decoded, _, isText := textfile.Decode(file.Data)
	_, _, isCommand := skill.ParseCommand(input.Text)
	switch {
	case !isText:
		return err
	case input.Text == "":
		return errors.New("say what to do with it")
	case isCommand || input.Text[0] == '!':
		return errors.New("a command takes no pasted file: save it in the project, and name it")
	}
	input.Files = append(input.Files, session.File{Name: term.CleanLine(file.Name), Text: string(decoded)})
	return nil
}
