package input

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/ui/markup"
)

// Field is the text alone, for a parent that draws a frame around it.
func (m *Model) Field() string {
	if m.Empty() {
		return m.theme.Title.Render("› ") + m.theme.Dim.Render(fit(m.options.Placeholder, m.width-promptWidth))
	}
	rows := m.layout()
	_, _, height := m.scroll(rows)
	isShell := m.isShell()
	lines := make([]string, height)
	for i := range lines {
		var b strings.Builder
		for _, c := range rows[m.top+i] {
			if c.folded {
				c.shown = m.theme.Accent.Render(c.shown)
			}
			b.WriteString(c.shown)
		}
		prompt, text := "  ", b.String()
		switch {
		case i == 0 && m.top > 0:
			prompt = m.theme.Dim.Render("↑ ")
		case i == 0 && isShell:
			prompt = m.theme.Warning.Render("$ ")
		case i == 0:
			prompt = m.theme.Title.Render("› ")
		case i == height-1 && m.top+height < len(rows):
			prompt = m.theme.Dim.Render("↓ ")
		}
		if isShell {
			text = m.theme.Warning.Render(text)
		}
		lines[i] = prompt + text
	}
	return strings.Join(lines, "\n")
}

// Below is what belongs under Field: the menu, the search of history, a notice, or nothing.
func (m *Model) Below() string {
	switch {
	case m.notice != "":
		lines := strings.Split(ansi.Wrap(markup.Plain(m.notice), m.width-promptWidth, ""), "\n")
		for i, line := range lines {
			lines[i] = "  " + m.theme.Bad.Render(line)
		}
		return strings.Join(lines, "\n")
	case m.recall.searching && m.recall.failed:
		return "  " + m.theme.Bad.Render(fit("no earlier message has: "+m.recall.query, m.width-promptWidth))
	case m.recall.searching:
		return "  " + m.theme.Dim.Render(fit("search history:", m.width-promptWidth-1)) + " " + fit(m.recall.query, m.width-promptWidth-16)
	}
	return m.menu.view(m.theme, m.width, m.maxHeight)
}

// Cursor is the cursor's place from the top left of Field.
func (m *Model) Cursor() uv.Position {
	x, y, _ := m.scroll(m.layout())
	return uv.Pos(promptWidth+x, y)
}

// fit makes anyone's text one harmless line of at most so many columns.
func fit(text string, columns int) string {
	if columns < 1 {
		return ""
	}
	return ansi.Truncate(markup.Plain(text), columns, "…")
}
