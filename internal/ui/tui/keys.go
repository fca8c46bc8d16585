package tui

import (
	"os"
	"strings"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/ui/editor"
	"github.com/lode/lode/internal/ui/markup"
)

func hotkeys() [][]string {
	return [][]string{
		{"Esc", "stop the task, or close what is open"},
		{"Shift+Tab", "next permission mode"},
		{"Ctrl-O", "cards in full, with reasoning and retrieved code"},
		{"Ctrl-C", "clear the text or stop the task; twice to quit"},
		{"Ctrl-D", "quit, on an empty line"},
		{"Ctrl-L", "clear the screen"},
		{"Ctrl-Z", "suspend"},
	}
}

const quitHint = "ctrl+c again to quit"

func (c *client) input(event uv.Event) {
	switch e := event.(type) {
	case uv.BackgroundColorEvent:
		c.theme = markup.NewTheme(e.IsDark(), c.theme.Profile)
		c.feed.Restyle(c.theme, c.width)
	case uv.PasteEvent:
		if c.pager == nil && !c.offerQuestion(e) {
			c.edit(e)
		}
	case uv.KeyPressEvent:
		c.key(e)
	}
}

func (c *client) key(key uv.KeyPressEvent) {
	name, warned := key.Keystroke(), c.flash.showing() == quitHint
	c.flash = flash{}
	switch {
	case name == "ctrl+z":
		c.screen.Suspend()
		c.question.loseFocus()
	case c.pager != nil:
		if closed := c.pager.key(name, c.rows); closed {
			c.pager = nil
			c.question.loseFocus()
		}
	case name == "ctrl+c" && warned:
		c.quits = true
	case name == "ctrl+c":
		c.interrupt(key)
	case name == "ctrl+o":
		c.pager = &pager{}
	case name == "ctrl+l":
		c.screen.Clear()
	case c.offerQuestion(key):
	case name == "ctrl+g":
		if text, ok := c.editOutside("message.md", c.editor.Value()); ok {
			c.editor.SetValue(strings.TrimRight(text, "\n"))
		}
	case c.edit(key):
	case name == "esc" || name == "alt+esc":
		c.chat.Stop()
	case name == "shift+tab":
		c.chat.CycleMode()
	case name == "ctrl+d" && c.editor.Empty():
		c.quits = true
	}
}

func (c *client) interrupt(key uv.KeyPressEvent) {
	switch {
	case c.question != nil && c.question.Form != command.Approve && !c.question.Skippable:
		c.answer(command.Answer{Dismissed: true})
	case c.question != nil || c.editor.Empty():
		c.chat.Stop()
	default:
		c.edit(key)
	}
	c.showFlash(quitHint)
}

// editOutside lends the terminal to the user's editor.
func (c *client) editOutside(name, text string) (edited string, ok bool) {
	edit, err := editor.Begin(name, text)
	if err == nil {
		edit.Cmd.Stdin, edit.Cmd.Stdout, edit.Cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		c.screen.Print(c.feed.Final()...)
		c.screen.Lend(func() { edited, err = edit.Finish(c.await(edit)) })
		c.question.loseFocus()
	}
	if err != nil {
		c.showError(err)
	}
	return edited, err == nil
}

// await leaves Ctrl-C to the editor, and ends the editor at a signal that ends lode.
func (c *client) await(edit *editor.Edit) error {
	if err := edit.Cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- edit.Cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				time.Sleep(frameGap) // for a Ctrl-C that ended it to reach us too
			}
			select {
			case received := <-c.signals:
				c.quits = c.quits || received != os.Interrupt
			default:
			}
			return err
		case received := <-c.signals:
			if received != os.Interrupt {
				c.quits = true
				_ = edit.Cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
			}
		}
	}
}
