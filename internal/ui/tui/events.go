package tui

import (
	"slices"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/chat"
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
		c.spoken = false
	case event.Started:
		c.spoken, c.commanded = true, false
	case event.Requesting:
		c.commanded = false
	case chat.Entered:
		c.commanded = true
	case chat.Question:
		c.question = newQuestion(e, c.commanded && e.Form != chat.Approve && c.pager == nil && c.editor.Empty())
	case chat.Settled:
		if c.question != nil && c.question.ID == e.ID {
			c.question = nil
		}
	case chat.Request:
		c.fulfil(e)
	}
}

func (c *client) fulfil(request chat.Request) {
	switch request.Action {
	case chat.Copy:
		c.screen.Send(ansi.SetSystemClipboard(request.Text))
		c.say("sent to the terminal's clipboard")
	case chat.Draft:
		c.restore(request.Text)
	case chat.Hotkeys:
		c.feed.Take(chat.Output{Rows: append(hotkeys(), input.Keys()...)})
	case chat.Quit:
		c.quits = true
	}
}

func (c *client) submit(message chat.Input) {
	if err := c.chat.Submit(message); err != nil {
		c.complain(err)
		c.restore(message.Text)
	}
}

// restore puts text back in the editor, before what has been typed since.
func (c *client) restore(text string) {
	c.editor.SetValue(strings.TrimRight(text+"\n"+c.editor.Value(), "\n"))
}

func (c *client) complain(err error) { c.feed.Take(chat.Output{Text: err.Error(), Failed: true}) }

func (c *client) edit(message uv.Event) (used bool) {
	cmd, used := c.editor.Update(message)
	c.start(cmd)
	return used
}

func (c *client) answer(answer chat.Answer) {
	q := c.question
	if err := c.chat.Answer(q.ID, answer); err != nil {
		c.say(err.Error())
		return
	}
	c.question, c.commanded = nil, q.Form != chat.Approve
	given := answer.Text
	if at := slices.IndexFunc(q.Choices, func(choice chat.Choice) bool { return choice.Value == answer.Value }); at >= 0 && answer.Value != "" {
		given = q.Choices[at].Label
	}
	if given != "" && (q.Form == chat.Choose || q.Form == chat.Line) { // the question leaves no other trace
		c.feed.Say(q.Title + " → " + given)
	}
}
