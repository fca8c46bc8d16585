package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"sync"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/disk"
)

const unsentVersion = 1

// unsentFile has the messages that neither the journal nor a page has: those that wait in the chat's own queue,
// and those that were given back while no page was there. They come back as a draft when the session is next opened.
type unsentFile struct {
	Version  int             `json:"version"`
	Messages []unsentMessage `json:"messages"`
}

type unsentMessage struct {
	Text   string         `json:"text"`
	Images []llm.Image    `json:"images,omitempty"`
	Files  []session.File `json:"files,omitempty"`
}

// unsent keeps the file of a chat's session up to date.
type unsent struct {
	mu      sync.Mutex
	session string
	path    string // empty if the file must be left alone
	saved   []unsentMessage
}

// sync saves what c has not sent. If c has come to another session, it first gives back what was saved for that.
func (u *unsent) sync(c *liveChat) {
	u.mu.Lock()
	defer u.mu.Unlock()
	now, _ := c.feed.watch()
	if now.state == nil || c.aside {
		return
	}
	err := u.follow(now.state.Session, c.feed)
	if err == nil {
		now, _ = c.feed.watch()
		err = u.save(now.drafts, c.Unsent())
	}
	if err != nil {
		c.feed.take(event.Notice{Text: "messages that wait would not outlast the server: " + err.Error()})
	}
}

func (u *unsent) follow(session string, f *feed) error {
	if session == u.session {
		return nil
	}
	if err := u.save(nil, nil); err != nil { // they have come along
		return err
	}
	u.session, u.path = session, ""
	saved, err := app.FindSession(session)
	if err != nil {
		return nil // it is not saved at all
	}
	file := unsentFile{Version: unsentVersion}
	data, err := os.ReadFile(saved.UnsentPath())
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) || file.Version != unsentVersion {
		return fmt.Errorf("%s is damaged, or from a newer lode: move it away", saved.UnsentPath())
	}
	u.path, u.saved = saved.UnsentPath(), file.Messages
	for _, m := range file.Messages {
		f.take(command.Request{Action: command.Draft, Text: m.Text, Images: m.Images, Files: m.Files})
	}
	return nil
}

func (u *unsent) save(drafts []record, waiting []chat.Input) error {
	var messages []unsentMessage
	for _, r := range drafts {
		draft := r.event.(command.Request)
		messages = append(messages, unsentMessage{draft.Text, draft.Images, draft.Files})
	}
	for _, input := range waiting {
		messages = append(messages, unsentMessage{input.Text, input.Images, input.Files})
	}
	if u.path == "" || reflect.DeepEqual(messages, u.saved) {
		return nil
	}
	u.saved = messages // also after a failure, which is told once
	if messages == nil {
		return os.RemoveAll(u.path)
	}
	data, _ := json.Marshal(unsentFile{unsentVersion, messages}) // strings and bytes
	return disk.WriteAtomic(u.path, true, data)
}
