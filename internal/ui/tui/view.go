package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/colorprofile"

	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/tui/feed"
	"github.com/lode/lode/internal/ui/tui/screen"
)

const (
	tick      = 100 * time.Millisecond
	flashTime = 2 * time.Second
	liveRows  = 12
)

// flash is a remark that takes the footer's place for a moment.
type flash struct {
	text  string
	until time.Time
}

func (f flash) showing() string {
	if time.Now().After(f.until) {
		return ""
	}
	return f.text
}

func (c *client) showFlash(text string) { c.flash = flash{text, time.Now().Add(flashTime)} }

// isAnimated reports whether the next frame may differ though nothing happens.
func (c *client) isAnimated() bool {
	switch q := c.question; {
	case c.pager != nil:
		return false
	case c.flash.text != "":
		return true
	case q != nil:
		return !q.focused && (!q.ready || c.editor.Empty())
	}
	return c.state.Busy
}

// measure leaves the last column free, where terminals disagree about wrapping.
func (c *client) measure() {
	columns, rows := c.screen.Size()
	if width := max(columns-1, 16); width != c.width {
		c.width = width
		c.feed.Restyle(c.theme, width)
		c.editor.SetWidth(width)
	}
	c.rows = rows
	c.editor.SetMaxHeight(min(rows/3, 10))
}

func (c *client) draw() {
	c.measure()
	c.screen.Print(c.feed.Final()...)
	if c.pager != nil {
		c.screen.Draw(c.pager.view(c.feed, c.question, c.theme, c.width, c.rows))
		return
	}
	c.flash.text = c.flash.showing()
	if c.question != nil {
		c.question.drawn(!c.editor.Empty())
	}
	c.screen.Draw(c.view())
}

// view is built from the bottom, so that the work in progress is what gives way.
func (c *client) view() screen.Frame {
	q, room := c.question, c.rows-1
	frame := screen.Frame{Lines: []string{"", c.footer()}}
	if q == nil || !q.focused && !c.editor.Empty() {
		frame = c.editorView()
	}
	if q != nil {
		asked := q.view(c.theme, c.width, min(room-len(frame.Lines)-1, max(2*c.rows/3, 20)), !c.editor.Empty())
		if frame = below(asked.Lines, frame); asked.Cursor != nil {
			frame.Cursor = asked.Cursor
		}
		return below([]string{""}, frame)
	}
	frame = below(c.status(), frame)
	return below(c.feed.Live(min(room-len(frame.Lines), liveRows)), frame)
}

func below(lines []string, frame screen.Frame) screen.Frame {
	if frame.Lines = append(lines, frame.Lines...); frame.Cursor != nil {
		frame.Cursor = &screen.Point{X: frame.Cursor.X, Y: frame.Cursor.Y + len(lines)}
	}
	return frame
}

func (c *client) editorView() screen.Frame {
	placeholder := "Describe a task, or ask about the code"
	if c.state.Busy {
		placeholder = "Enter steers the task; Alt+Enter waits for its end"
	}
	c.editor.SetPlaceholder(placeholder)
	rule, at := c.feed.Rule(""), c.editor.Cursor()
	c.editor.SetTheme(c.theme)
	lines := append(append([]string{rule}, tinted(c.theme, c.editor.Field())...), rule)
	if menu := c.editor.Below(); menu != "" {
		lines = append(lines, tinted(c.theme, menu)...)
	} else {
		lines = append(lines, c.footer())
	}
	return screen.Frame{Lines: lines, Cursor: &screen.Point{X: at.X, Y: at.Y + 1}}
}

// tinted leaves an editor's lines only the colours that the terminal is to have.
func tinted(t *markup.Theme, view string) []string {
	var out strings.Builder
	_, _ = (&colorprofile.Writer{Forward: &out, Profile: t.Profile}).WriteString(view) // a Builder takes all
	return strings.Split(out.String(), "\n")
}

// status says what is going on, and which messages wait.
func (c *client) status() []string {
	const most = 3
	t, lines := c.theme, []string{""}
	if c.state.Busy {
		took, spinner := time.Since(c.busySince), []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		about := fmt.Sprintf("  %s · esc to stop", took.Truncate(time.Second))
		if c.state.Indexing != "" {
			about += " · " + markup.Plain(c.state.Indexing)
		}
		lines = append(lines, feed.Fit(t.Accent.Render(string(spinner[int(took/tick)%len(spinner)])+" "+c.feed.Activity())+t.Dim.Render(about), c.width))
	} else if c.state.Indexing != "" {
		lines[0] = t.Dim.Render(feed.Fit("  "+markup.Plain(c.state.Indexing), c.width))
	}
	for i, text := range c.state.Waiting {
		if i == most {
			return append(lines, t.Dim.Render(fmt.Sprintf("  ↳ and %d more", len(c.state.Waiting)-most)))
		}
		lines = append(lines, t.Dim.Render(feed.Fit("  ↳ waiting: "+markup.Plain(strings.Join(strings.Fields(text), " ")), c.width)))
	}
	return lines
}

func (c *client) banner(dir string) []string {
	if whole, err := filepath.Abs(dir); err == nil {
		dir = whole
	}
	if rest, ok := strings.CutPrefix(dir+"/", os.Getenv("HOME")+"/"); ok && os.Getenv("HOME") != "" {
		dir = filepath.Join("~", rest)
	}
	t := c.theme
	return []string{
		"",
		feed.Fit(t.Title.Render("◆ lode")+"  "+markup.Plain(dir), c.width),
		t.Dim.Render(feed.Fit("  / commands · @ files · ! shell · ctrl+o details", c.width)),
	}
}
