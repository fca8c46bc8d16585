package tui

import (
	"fmt"
	"slices"

	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/tui/feed"
	"github.com/lode/lode/internal/ui/tui/screen"
)

// pager shows the cards in full on the alternate screen, as they were when it opened.
type pager struct {
	lines  []string
	starts []int // of the cards
	top    int
	width  int
}

func (p *pager) key(name string, rows int) (closed bool) {
	page := max(rows-2, 1)
	at, onStart := slices.BinarySearch(p.starts, p.top)
	switch name {
	case "up", "k":
		p.top--
	case "down", "j":
		p.top++
	case "pgup", "b":
		p.top -= page
	case "pgdown", "space", "f":
		p.top += page
	case "home", "g":
		p.top = 0
	case "end", "shift+g", "G":
		p.top = len(p.lines)
	case "left", "p":
		if at > 0 {
			p.top = p.starts[at-1]
		}
	case "right", "n":
		if onStart {
			at++
		}
		if at < len(p.starts) {
			p.top = p.starts[at]
		}
	case "esc", "q", "ctrl+o", "ctrl+c":
		return true
	}
	p.top = max(min(p.top, len(p.lines)-rows+1), 0)
	return false
}

// view shows the cards, and after them what an open question would allow. q may be nil.
func (p *pager) view(cards *feed.Feed, q *question, t *markup.Theme, width, rows int) screen.Frame {
	rows = max(rows-1, 1)
	if p.width != width {
		card, _ := slices.BinarySearch(p.starts, p.top+1)
		p.lines, p.starts = cards.Details()
		p.top = len(p.lines)
		if q != nil && q.Approval != nil {
			p.starts = append(p.starts, len(p.lines))
			p.lines = slices.Concat(p.lines, []string{t.Bold.Render(markup.Plain(q.Title))}, q.subject(t, width))
		}
		if p.width != 0 && card > 0 && card <= len(p.starts) {
			p.top = p.starts[card-1]
		}
		p.width = width
		if len(p.lines) == 0 {
			p.lines = []string{t.Dim.Render("Tool calls, reasoning and retrieved code will be shown here in full.")}
		}
	}
	p.top = max(min(p.top, len(p.lines)-rows), 0)
	lines := make([]string, rows, rows+1)
	shown := copy(lines, p.lines[p.top:])
	bar := t.Title.Render(fmt.Sprintf("%d-%d of %d", p.top+1, p.top+shown, len(p.lines)))
	if q != nil {
		bar += t.Warning.Render("  a question waits")
	}
	return screen.Frame{Full: true, Lines: append(lines, feed.Fit(bar+t.Dim.Render("  esc close · ←→ card · ↑↓ pgup pgdn scroll"), width))}
}
