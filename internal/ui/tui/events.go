package tui

import (
	"slices"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/ui/tui/input"
)

func (c *client) receive(message uv.Event) {
	switch m := message.(type) {
	case event.Event:
		c.feed.Take(m)
		c.follow(m)
	default:
		c.edit(m)
	}
}

// follow does what an event means beyond its lines.
func (c *client) follow(ev event.Event) {
	switch e := ev.(type) {
	case chat.State:
		if e.Busy && !c.state.Busy {
			c.busySince = time.Now()
		}
		c.state = e
	case chat.Began:
		c.hasMessage = false
	case event.Started:
		c.hasMessage, c.afterCommand = true, false
	case event.Requesting:
		c.afterCommand = false
	case chat.Entered:
		c.afterCommand = true
	case command.Question:
		c.question = newQuestion(e, c.afterCommand && e.Form != command.Approve && c.pager == nil && c.editor.Empty())
	case chat.Settled:
		if c.question != nil && c.question.ID == e.ID {
			c.question = nil
		}
	case command.Request:
		c.fulfil(e)
	}
}

func (c *client) fulfil(request command.Request) {
	switch request.Action {
	case command.Copy:
		c.screen.Send(ansi.SetSystemClipboard(request.Text))
		c.showFlash("sent to the terminal's clipboard")
	case command.Draft:
		c.restore(session.WithFiles(request.Text, request.Files))
	case command.Hotkeys:
		c.feed.Take(command.Output{Rows: append(hotkeys(), input.Keys()...)})
	case command.Quit:
		c.quits = true
	}
}

func (c *client) submit(message chat.Input) {
	if err := c.chat.Submit(message); err != nil {
		c.showError(err)
		c.restore(message.Text)
	}
}

// restore puts text back in the editor, before what has been typed since.
func (c *client) restore(text string) {
	c.editor.SetValue(strings.TrimRight(text+"\n"+c.editor.Value(), "\n"))
}

func (c *client) showError(err error) { c.feed.Take(command.Output{Text: err.Error(), Failed: true}) }

func (c *client) edit(message uv.Event) (used bool) {
	cmd, used := c.editor.Update(message)
	c.start(cmd)
	return used
}

func (c *client) answer(answer command.Answer) {
	q := c.question
	if err := c.chat.Answer(q.ID, answer); err != nil {
		c.showFlash(err.Error())
		return
	}
	c.question, c.afterCommand = nil, q.Form != command.Approve && !q.Skippable
	given := answer.Text
	if at := slices.IndexFunc(q.Choices, func(choice command.Choice) bool { return choice.Value == answer.Value }); at >= 0 && answer.Value != "" {
		given = q.Choices[at].Label
	}
	if given != "" && !q.Skippable && (q.Form == command.Choose || q.Form == command.Line) { // the question leaves no other trace
		c.feed.Say(q.Title + " → " + given)
	}
}
