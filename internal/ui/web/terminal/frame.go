package terminal

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// historyPerFrame keeps a page quick to take Ctrl-C in a flood. The rest of the history follows in the next frames.
const historyPerFrame = 250

// Frame is what has changed for one page since its last frame.
type Frame struct {
	Size
	History []Row  `json:"history,omitempty"` // rows to add to those that have scrolled off
	Kept    int    `json:"kept"`              // how many of those then remain, the newest
	Changed []Line `json:"changed,omitempty"`
	X       int    `json:"x"` // the cursor, from 0
	Y       int    `json:"y"`

	CursorHidden bool   `json:"cursor_hidden,omitempty"`
	FullScreen   bool   `json:"full_screen,omitempty"` // a program has the alternate screen
	CursorKeys   bool   `json:"cursor_keys,omitempty"` // arrows begin with ESC O
	Mouse        bool   `json:"mouse,omitempty"`       // the program takes clicks, in SGR's encoding
	Drag         bool   `json:"drag,omitempty"`        // and drags
	Ending       string `json:"ending,omitempty"`      // how the shell ended, in the last frame
}

// Line is a row and its place on the screen.
type Line struct {
	Y int `json:"y"`
	Row
}

// Row is one row of cells, without the blank ones at its end.
type Row struct {
	Runs    []Run `json:"runs,omitempty"`
	Wrapped bool  `json:"wrapped,omitempty"` // its line goes on in the next row
}

// Run is ASCII in one style, or one other character.
type Run struct {
	Text       string `json:"text"`
	Width      int    `json:"width,omitempty"`      // the cells of a character that is not ASCII, whatever its font says
	Color      string `json:"color,omitempty"`      // "0" to "15" of the page's palette, or "#rrggbb"
	Background string `json:"background,omitempty"` // the same
	Style      string `json:"style,omitempty"`      // such as "bold underline"
}

// Viewer is how far one page has come. The zero value has seen nothing.
type Viewer struct {
	rows    []Row
	history int // the number of the next row of history, counting those that were dropped
}

// Frame brings v up to date, and gives a channel that closes once there is more to show.
func (t *Terminal) Frame(v *Viewer) (Frame, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	frame := t.screen.frame(v)
	if frame.Kept < len(t.screen.history) {
		now := make(chan struct{})
		close(now)
		return frame, now
	}
	frame.Ending = t.ending
	return frame, t.changed
}

func (s *screen) frame(v *Viewer) Frame {
	cursor := s.CursorPosition()
	drag := s.modes[ansi.ModeMouseButtonEvent] || s.modes[ansi.ModeMouseAnyEvent]
	from := max(v.history-s.dropped, 0)
	to := min(from+historyPerFrame, len(s.history))
	frame := Frame{
		Size: Size{s.Width(), s.Height()}, X: cursor.X, Y: cursor.Y,
		History: s.history[from:to], Kept: to,
		CursorHidden: s.CursorHidden(), FullScreen: s.IsAltScreen(), CursorKeys: s.modes[ansi.ModeCursorKeys],
		Mouse: s.modes[ansi.ModeMouseExtSgr] && (drag || s.modes[ansi.ModeMouseNormal]), Drag: drag,
	}
	rows := make([]Row, s.Height())
	for y := range rows {
		rows[y] = rowOf(s.line(y))
		if y >= len(v.rows) || rows[y].Wrapped != v.rows[y].Wrapped || !slices.Equal(rows[y].Runs, v.rows[y].Runs) {
			frame.Changed = append(frame.Changed, Line{y, rows[y]})
		}
	}
	v.rows, v.history = rows, s.dropped+to
	return frame
}

// extent gives the number of cells before the blank ones at a line's end, and whether it wrapped there.
func extent(line uv.Line) (used int, wrapped bool) {
	for x := len(line) - 1; x >= 0; x-- {
		if cell := &line[x]; !cell.IsZero() && !cell.Equal(&uv.EmptyCell) {
			return min(x+max(cell.Width, 1), len(line)), cell.Link == wrapMark
		}
	}
	return 0, false
}

func rowOf(line uv.Line) (row Row) {
	used, wrapped := extent(line)
	isASCII := func(cell *uv.Cell) bool { return len(cell.Content) == 1 }
	for x := 0; x < used; {
		first := &line[x]
		run := Run{Color: colorName(first.Style.Fg), Background: colorName(first.Style.Bg), Style: styleNames(first.Style)}
		if isASCII(first) {
			var text []byte
			for ; x < used && isASCII(&line[x]) && line[x].Style == first.Style; x++ {
				text = append(text, line[x].Content[0])
			}
			run.Text = string(text)
		} else {
			run.Text, run.Width = first.Content, max(first.Width, 1)
			x += run.Width
		}
		row.Runs = append(row.Runs, run)
	}
	row.Wrapped = wrapped
	return row
}

func colorName(c color.Color) string {
	switch c := c.(type) {
	case nil:
		return ""
	case ansi.BasicColor:
		return strconv.Itoa(int(c))
	case ansi.IndexedColor:
		if c < 16 {
			return strconv.Itoa(int(c))
		}
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

func styleNames(style uv.Style) string {
	var names []string
	for bit, name := range [...]string{"bold", "faint", "italic", "", "", "reverse", "conceal", "strike"} { // in uv's order
		if style.Attrs&(1<<bit) != 0 && name != "" {
			names = append(names, name)
		}
	}
	if style.Underline != uv.UnderlineNone {
		names = append(names, "underline")
	}
	return strings.Join(names, " ")
}
