package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/tui/feed"
)

// part is one fact of the footer. Those of least priority go first.
type part struct {
	text     string
	style    markup.Style
	priority int
	right    bool
}

func (c *client) footer() string {
	if text := c.flash.showing(); text != "" {
		return c.theme.Warning.Render(feed.Fit("  "+markup.Plain(text), c.width))
	}
	return footer(c.state, c.theme, c.width)
}

func footer(state chat.State, t *markup.Theme, width int) string {
	parts := footerParts(state, t, width)
	for {
		var sides [2][]string
		for _, p := range parts {
			if p.right {
				sides[1] = append(sides[1], p.style.Render(p.text))
			} else {
				sides[0] = append(sides[0], p.style.Render(p.text))
			}
		}
		dot := t.Dim.Render(" · ")
		left, right := "  "+strings.Join(sides[0], dot), strings.Join(sides[1], dot)
		if gap := width - ansi.StringWidth(left+right); right == "" && gap >= 0 || len(parts) == 1 {
			return feed.Fit(left, width)
		} else if gap >= 2 {
			return left + strings.Repeat(" ", gap) + right
		}
		least := slices.MinFunc(parts, func(a, b part) int { return a.priority - b.priority }).priority
		parts = slices.DeleteFunc(parts, func(p part) bool { return p.priority == least })
	}
}

func footerParts(s chat.State, t *markup.Theme, width int) (parts []part) {
	right := false
	add := func(priority int, style markup.Style, text string) {
		if text != "" {
			parts = append(parts, part{markup.Plain(text), style, priority, right})
		}
	}
	model := markup.Plain(s.Model)
	if room := max(width/3, 16); ansi.StringWidth(model) > room {
		_, name, _ := strings.Cut(model, ":")
		model = feed.Fit(cmp.Or(name, model), room)
	}
	add(8, markup.Style{}, model)
	if s.Thinking != "" {
		add(1, t.Dim, "thinking "+s.Thinking)
	}
	modes := map[approve.Mode]markup.Style{approve.Default: t.Dim, approve.AcceptEdits: t.Good, approve.Plan: t.Accent, approve.Bypass: t.Bad}
	mode := cmp.Or(s.Mode, approve.Default)
	if mode == approve.Default || mode == approve.Plan { // words that say too little alone
		add(10, modes[mode], string(mode)+" mode")
	} else {
		add(10, modes[mode], string(mode))
	}
	if s.Sandbox == "none" {
		add(9, t.Warning, "no sandbox")
	} else {
		add(4, t.Dim, s.Sandbox)
	}
	if len(s.Jobs) > 0 {
		add(9, t.Accent, amount.Of(len(s.Jobs), "job"))
	}
	if s.Plan != "" {
		add(5, t.Accent, "plan open")
	}

	if right = true; s.Window > 0 {
		share, style := amount.Percent(s.Used, s.Window), t.Dim
		if share >= 80 {
			style = t.Warning
		}
		add(7, style, fmt.Sprintf("%d%% of %s", share, amount.Short(s.Window)))
	}
	if s.Usage.Input > 0 {
		add(3, t.Dim, feed.Traffic(s.Usage))
		add(2, t.Dim, fmt.Sprintf("%d%% cached", amount.Percent(s.Usage.Cached, s.Usage.Input)))
		add(6, t.Dim, feed.Cost(s.Usage))
	}
	return parts
}
