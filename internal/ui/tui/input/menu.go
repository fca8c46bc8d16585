package input

import (
	"context"
	"fmt"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/app/chat/complete"
	"github.com/lode/lode/internal/ui/markup"
)

const menuRows = 8

// menu offers completions. It keeps the last answer in view while the next is awaited, so as not to flicker.
type menu struct {
	items       []complete.Completion
	chosen, top int
	moved       bool // the user chose, so Enter takes the choice

	asked  int                // counts questions; only the last is answered
	cancel context.CancelFunc // set while it is open
	tabbed bool               // Tab came before the answer
}

type completions struct {
	to    *Model
	asked int
	items []complete.Completion
}

func (u *menu) close() {
	if u.cancel != nil {
		u.cancel()
	}
	*u = menu{asked: u.asked + 1}
}

// complete asks what may follow the text before the cursor.
func (m *Model) complete() Cmd {
	shown, before, complete := m.menu.items, m.text[:m.cursor], m.options.Complete
	if m.menu.close(); complete == nil || before == "" {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	m.menu.items, m.menu.cancel = shown, cancel
	asked := m.menu.asked
	return func() uv.Event {
		defer cancel()
		return completions{m, asked, complete(ctx, before)}
	}
}

func (m *Model) offer(answer completions) Cmd {
	if answer.to != m || answer.asked != m.menu.asked {
		return nil
	}
	tabbed := m.menu.tabbed
	m.menu = menu{asked: answer.asked, items: slices.DeleteFunc(answer.items, func(c complete.Completion) bool {
		return c.Start < 0 || c.Start > m.cursor
	})}
	if tabbed && len(m.menu.items) > 0 {
		m.accept()
		return m.complete()
	}
	return nil
}

func (m *Model) accept() {
	item, end := m.menu.items[m.menu.chosen], m.cursor
	if strings.HasSuffix(item.Text, " ") && strings.HasPrefix(m.text[end:], " ") {
		end++
	}
	m.replace(item.Start, end, m.toBuffer(item.Text), other)
	m.menu.close()
}

func (m *Model) menuKey(key uv.KeyPressEvent) (cmd Cmd, used bool) {
	u, name := &m.menu, key.Keystroke()
	current := len(u.items) > 0 && u.cancel == nil
	switch {
	case name == "tab" && current:
		m.accept()
	case name == "tab" && m.options.Complete != nil:
		if u.cancel == nil {
			cmd = m.complete()
		}
		u.tabbed = true
	case len(u.items) == 0:
		if name == "esc" {
			u.close() // the answer would open a menu that was not wanted
		}
		return nil, false
	case name == "esc":
		u.close()
	case name == "down" || name == "ctrl+n":
		u.chosen, u.moved = (u.chosen+1)%len(u.items), true
	case name == "up" || name == "ctrl+p" || name == "shift+tab":
		u.chosen, u.moved = (u.chosen+len(u.items)-1)%len(u.items), true
	case name == "enter" && current:
		return m.enterInMenu()
	default:
		return nil, false
	}
	return cmd, true
}

// enterInMenu takes the choice, unless the word is whole already or not begun.
// Arguments are free text as a rule, so there it takes only what the user moved to.
func (m *Model) enterInMenu() (cmd Cmd, used bool) {
	item := m.menu.items[m.menu.chosen]
	word := m.text[item.Start:m.cursor]
	whole := slices.ContainsFunc(m.menu.items, func(c complete.Completion) bool { return strings.TrimSpace(c.Text) == word })
	if !m.menu.moved && (whole || !strings.HasPrefix(word, "@") && item.Start > 0) {
		return nil, false
	}
	m.accept()
	return nil, true
}

func (u *menu) view(theme *markup.Theme, width, maxHeight int) string {
	height := min(len(u.items), menuRows, maxHeight)
	u.top = min(max(u.top, u.chosen-height+1), u.chosen)
	room, labels, details := width-promptWidth, 0, 0
	for _, item := range u.items {
		if item.Detail != "" {
			labels, details = max(labels, ansi.StringWidth(item.Label)), max(details, ansi.StringWidth(item.Detail))
		}
	}
	labels = min(labels, max(room*2/5, room-details-2))
	var lines []string
	for i, item := range u.items[u.top : u.top+height] {
		label, detail := markup.KeepEnd(markup.Plain(item.Label), room), ""
		if item.Detail != "" {
			label = fit(item.Label, labels)
			detail = strings.Repeat(" ", labels-ansi.StringWidth(label)+2) + theme.Dim.Render(fit(item.Detail, room-labels-2))
		}
		if u.top+i == u.chosen {
			lines = append(lines, theme.Title.Render("▸ "+label)+detail)
		} else {
			lines = append(lines, "  "+label+detail)
		}
	}
	if height < len(u.items) {
		lines = append(lines, "  "+theme.Dim.Render(fit(fmt.Sprintf("%d of %d", u.chosen+1, len(u.items)), room)))
	}
	return strings.Join(lines, "\n")
}
