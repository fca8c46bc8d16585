package input

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/term"
)

// The terminal's own palette suits its background, whichever that is.
func faint(text string) string  { return lipgloss.NewStyle().Faint(true).Render(text) }
func accent(text string) string { return lipgloss.NewStyle().Foreground(lipgloss.Cyan).Render(text) }
func strong(text string) string {
	return lipgloss.NewStyle().Foreground(lipgloss.Cyan).Bold(true).Render(text)
}
func shell(text string) string { return lipgloss.NewStyle().Foreground(lipgloss.Magenta).Render(text) }
func alarm(text string) string { return lipgloss.NewStyle().Foreground(lipgloss.Red).Render(text) }

// View is the text, and below it any menu or notice.
func (m *Model) View() string {
	if below := m.Below(); below != "" {
		return m.Field() + "\n" + below
	}
	return m.Field()
}

// Field is the text alone, for a parent that draws a frame around it.
func (m *Model) Field() string {
	if m.Empty() {
		return strong("› ") + faint(m.fit(m.options.Placeholder, m.width-promptWidth))
	}
	rows := m.layout()
	_, _, height := m.scroll(rows)
	isShell := m.IsShell()
	lines := make([]string, height)
	for i := range lines {
		var b strings.Builder
		for _, c := range rows[m.top+i] {
			if c.folded {
				c.shown = accent(c.shown)
			}
			b.WriteString(c.shown)
		}
		prompt, text := "  ", b.String()
		switch {
		case i == 0 && m.top > 0:
			prompt = faint("↑ ")
		case i == 0 && isShell:
			prompt = shell("$ ")
		case i == 0:
			prompt = strong("› ")
		case i == height-1 && m.top+height < len(rows):
			prompt = faint("↓ ")
		}
		if isShell {
			text = shell(text)
		}
		lines[i] = prompt + text
	}
	return strings.Join(lines, "\n")
}

// Below is what View has after Field: the menu, the search of history, a notice, or nothing.
func (m *Model) Below() string {
	switch {
	case m.notice != "":
		lines := strings.Split(ansi.Wrap(term.CleanLine(m.notice), m.width-promptWidth, ""), "\n")
		for i, line := range lines {
			lines[i] = "  " + alarm(line)
		}
		return strings.Join(lines, "\n")
	case m.recall.searching && m.recall.failed:
		return "  " + alarm(m.fit("no earlier message has: "+m.recall.query, m.width-promptWidth))
	case m.recall.searching:
		return "  " + faint(m.fit("search history:", m.width-promptWidth-1)) + " " + m.fit(m.recall.query, m.width-promptWidth-16)
	}
	return m.menuView()
}

// Cursor is the cursor's place from the top left of View.
func (m *Model) Cursor() *tea.Cursor {
	x, y, _ := m.scroll(m.layout())
	return tea.NewCursor(promptWidth+x, y)
}

// fit makes anyone's text one harmless line of at most so many columns.
func (m *Model) fit(text string, columns int) string {
	if columns < 1 {
		return ""
	}
	return ansi.Truncate(strings.ReplaceAll(term.CleanLine(text), "\t", " "), columns, "…")
}
