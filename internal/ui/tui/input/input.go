// Package input is the terminal client's editor: several lines of text, with
// history, completion and folded pastes.
//
// It has its own buffer, as a folded paste must move and vanish as one character.
package input

import (
	"context"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/chat/complete"
	"github.com/lode/lode/internal/ui/markup"
)

// Options say what an editor is for. The zero value is a plain one of several lines.
type Options struct {
	Placeholder string
	// Complete gets the text before the cursor, off the program's goroutine.
	Complete func(ctx context.Context, before string) []complete.Completion
	// Send gets the text at Enter, or as a follow-up at Alt+Enter. The editor is empty by then:
	// [Model.SetValue] puts back a text that was refused. Without Send, those keys are the parent's.
	Send    func(chat.Input)
	History *History
	Shell   bool // a leading ! changes the look
	Line    bool // one line, which is never sent: the parent reads its Value
	Secret  bool // a Line that is masked, and is in no history
}

// Model is an editor. Its Field has a prompt two columns wide, and no frame.
type Model struct {
	options Options
	buffer
	theme *markup.Theme
	folds
	menu   menu
	recall recall

	width, maxHeight int
	top              int    // the first row in view
	column           int    // where Up and Down aim, or -1
	notice           string // shown until the next key
}

// Cmd is work that the parent runs on another goroutine. Its result goes to [Model.Update].
type Cmd func() uv.Event

// New returns an empty editor.
func New(options Options) *Model {
	if options.Secret {
		options = Options{Placeholder: options.Placeholder, Line: true, Secret: true}
	}
	return &Model{options: options, theme: &markup.Theme{}, width: 80, maxHeight: 10, column: -1}
}

// SetWidth sets the columns that Field and Below may fill.
func (m *Model) SetWidth(columns int) { m.width = max(columns, 8) }

// SetMaxHeight sets the rows of text beyond which the editor scrolls, and bounds its menu likewise.
func (m *Model) SetMaxHeight(rows int) { m.maxHeight = max(rows, 1) }

// SetTheme sets the colours; at first there are none.
func (m *Model) SetTheme(theme *markup.Theme) { m.theme = theme }

// SetPlaceholder sets what an empty editor shows.
func (m *Model) SetPlaceholder(text string) { m.options.Placeholder = text }

// Empty reports whether there is no text.
func (m *Model) Empty() bool { return m.text == "" }

// isShell reports whether the text is a !command.
func (m *Model) isShell() bool {
	return m.options.Shell && strings.HasPrefix(m.unfold(m.text[:m.next(0)]), "!")
}

// Value is the text, with its pastes unfolded.
func (m *Model) Value() string { return m.unfold(m.text) }

// SetValue replaces the text, and puts the cursor at its end. Undo brings back the old.
func (m *Model) SetValue(text string) {
	m.replace(0, len(m.text), m.toBuffer(text), other)
	m.menu.close()
	m.recall = recall{}
}

// Update takes any message; those that are no key or paste must reach it too.
// used is false for a key that is the parent's to act on: Esc with nothing to
// close, Ctrl-C or Ctrl-D with no text, Shift+Tab with no menu, and all that
// the editor does not bind, such as Ctrl-G, for which the terminal must be lent.
func (m *Model) Update(msg uv.Event) (cmd Cmd, used bool) {
	text, cursor := m.text, m.cursor
	switch msg := msg.(type) {
	case uv.KeyPressEvent:
		m.notice = ""
		if m.recall.searching && m.searchKey(msg) {
			return nil, true
		}
		if cmd, used = m.menuKey(msg); !used {
			used = m.key(msg)
		}
	case uv.PasteEvent:
		m.paste(msg.Content)
		return nil, true
	case completions:
		return m.offer(msg), msg.to == m
	}
	if m.text != text && m.recall.showing(m.text) || m.text == text && m.cursor != cursor {
		m.menu.close() // Up and Down must go on moving
	} else if m.text != text {
		cmd = m.complete()
	}
	return cmd, used
}

// send reports false if there is nobody to send to.
func (m *Model) send(followUp bool) bool {
	if m.options.Send == nil {
		return false
	}
	if text := strings.TrimRight(m.Value(), " \t\n"); text != "" {
		m.menu.close()
		m.buffer, m.folds, m.recall = buffer{killed: m.unfold(m.killed)}, nil, recall{}
		if err := m.options.History.add(text); err != nil {
			m.notice = err.Error()
		}
		m.options.Send(chat.Input{Text: text, FollowUp: followUp})
	}
	return true
}
