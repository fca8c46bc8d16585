package screen

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Frame is the live region: lines that the next frame replaces.
type Frame struct {
	Lines  []string
	Cursor *Point // nil hides it
	Full   bool   // on the alternate screen
}

// Point is a column and a row of a Frame, from 0.
type Point struct{ X, Y int }

// painter turns frames into bytes. It never knows where on the screen the live
// region is, only where the cursor is within it.
type painter struct {
	shown []string
	at    Point
	full  bool
}

// paint puts final in the place of the last frame, and frame below it.
// The frame must be lower than the screen, and final empty if it is Full.
func (p *painter) paint(final []string, frame Frame, columns int) string {
	var out strings.Builder
	out.WriteString(ansi.SetModeSynchronizedOutput + ansi.HideCursor)
	if frame.Full != p.full {
		out.WriteString(p.erase())
		if p.full = frame.Full; p.full {
			out.WriteString(ansi.SetModeAltScreenSaveCursor)
		}
	}
	out.WriteString(p.home())
	for _, line := range final {
		out.WriteString(ansi.EraseEntireLine + line + "\r\n")
		p.shown = nil
	}

	// Where the terminal takes an emoji for wider than we do, the line must still take one row.
	out.WriteString(ansi.ResetModeAutoWrap)
	lines := make([]string, max(len(frame.Lines), 1))
	for i, line := range frame.Lines {
		lines[i] = ansi.Truncate(line, columns, "")
	}
	for i, line := range lines {
		if i > 0 {
			out.WriteString("\r\n")
		}
		if i >= len(p.shown) || p.shown[i] != line {
			out.WriteString(ansi.EraseEntireLine + line)
		}
	}
	last := len(lines) - 1
	if p.shown == nil || len(p.shown) > len(lines) {
		out.WriteString("\r" + eraseBelow + lines[last])
	}
	out.WriteString(ansi.SetModeAutoWrap)

	p.shown, p.at = lines, Point{}
	if frame.Cursor != nil {
		p.at = Point{min(frame.Cursor.X, columns-1), min(frame.Cursor.Y, last)}
	}
	out.WriteString("\r" + up(last-p.at.Y))
	if p.at.X > 0 {
		out.WriteString(ansi.CursorForward(p.at.X))
	}
	if frame.Cursor != nil {
		out.WriteString(ansi.ShowCursor)
	}
	return out.String() + ansi.ResetModeSynchronizedOutput
}

// eraseBelow clears the cursor's row and all under it. It steps aside first:
// from the very corner, tmux would copy the screen into the scrollback.
const eraseBelow = ansi.EraseEntireLine + " " + ansi.EraseScreenBelow + "\r" + ansi.EraseLineRight

// erase takes the live region away, and leaves the cursor where it began.
func (p *painter) erase() string {
	out := p.home() + eraseBelow
	if p.full {
		out = ansi.ResetModeAltScreenSaveCursor
	}
	*p = painter{}
	return out
}

func (p *painter) home() string {
	if p.full {
		return ansi.CursorHomePosition
	}
	return "\r" + up(p.at.Y)
}

// resized follows the cursor through a terminal's wrapping of the lines that no longer fit.
func (p *painter) resized(columns int, rewraps bool) {
	if rewraps && p.shown != nil {
		rows := p.at.X / columns
		for _, line := range p.shown[:p.at.Y] {
			rows += 1 + strings.Count(ansi.Hardwrap(line, columns, true), "\n")
		}
		p.at.Y = rows
	}
	p.shown = nil
}

func up(rows int) string {
	if rows <= 0 {
		return ""
	}
	return ansi.CursorUp(rows)
}
