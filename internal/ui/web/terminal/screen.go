package terminal

import (
	"bytes"
	"image/color"
	"io"
	"slices"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
	"github.com/charmbracelet/x/vt"
)

const (
	maxHistory = 5000 // rows that have scrolled off
	maxCluster = 64   // bytes of one character with its marks
)

// wrapMark is on the last cell of a row that goes on in the next. As part of a cell, it scrolls and is erased with it.
var wrapMark = uv.Link{Params: "wrapped"}

// screen is vt's emulator with what that lacks: wrapping of wide characters, a record of which rows wrapped,
// reflow, a compact history, and a few sequences.
type screen struct {
	*vt.Emulator
	ahead   *ansi.Parser // reads each byte just before the emulator, to tell text from sequences
	then    string       // what stands in for the sequence that is ending
	partial []byte       // the start of a character
	full    bool         // the cursor is on a row's last character, so the next one wraps
	region  bool         // only a part of the screen scrolls
	modes   map[ansi.Mode]bool

	history []Row
	dropped int // the rows before history
}

func newScreen(size Size) *screen {
	s := &screen{Emulator: vt.NewEmulator(size.Columns, size.Rows), ahead: ansi.NewParser()}
	s.modes = map[ansi.Mode]bool{ansi.ModeAutoWrap: true}
	s.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { s.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { delete(s.modes, mode) },
	})
	s.ahead.SetHandler(ansi.Handler{Execute: s.seeControl, HandleEsc: s.seeEscape, HandleCsi: s.seeSequence})
	s.RegisterOscHandler(8, func([]byte) bool { return true }) // links are not shown
	s.RegisterCsiHandler('J', s.erase)
	// vt trusts these numbers, but a program may still have the size from before a resize.
	for final, limit := range map[int]func() int{'r': s.Height, 's': s.Width, 'b': s.Width, 'I': s.Width, 'Z': s.Width} {
		s.RegisterCsiHandler(final, func(params ansi.Params) bool {
			for i, param := range params {
				if n := param.Param(0); n > limit() {
					params[i] = ansi.Param(limit())
				}
			}
			return false // vt's own handler goes on
		})
	}
	return s
}

func (s *screen) seeControl(code byte) { s.full = s.full && code == ansi.BEL }

func (s *screen) seeEscape(cmd ansi.Cmd) {
	s.full = s.full && (cmd.Intermediate() != 0 || cmd.Final() == '\\')
	switch cmd {
	case 'E':
		s.then = "\r\n"
	case 'c':
		s.then = ansi.ResetModeInsertReplace
	}
}

func (s *screen) seeSequence(cmd ansi.Cmd, params ansi.Params) {
	s.full = s.full && slices.Contains([]byte("mhl"), cmd.Final())
	switch cmd {
	case 'u':
		s.then = ansi.RestoreCursor
	case 'r':
		top, _, _ := params.Param(0, 1)
		bottom, _, _ := params.Param(1, 0)
		s.region = top > 1 || bottom > 0 && bottom < s.Height() || top == bottom
	}
}

// erase takes the two cases of "erase in display" in which vt erases too much.
func (s *screen) erase(params ansi.Params) bool {
	switch which, _, _ := params.Param(0, 0); which {
	case 1:
		cursor := s.CursorPosition()
		for i := range cursor.Y*s.Width() + cursor.X + 1 {
			s.SetCell(i%s.Width(), i/s.Width(), nil)
		}
	case 3:
		s.ClearScrollback()
		s.history, s.dropped = nil, s.dropped+len(s.history)
	default:
		return false
	}
	return true
}

// put writes to the emulator, which takes everything.
func (s *screen) put(text string) { _, _ = s.WriteString(text) }

// write takes a program's output, which may be cut anywhere.
func (s *screen) write(output []byte) {
	defer func() {
		if recover() != nil { // a fault of the emulator costs the screen, and not the server's tasks
			s.put("\x18" + ansi.ResetInitialState)
		}
	}()
	s.draw(output)
}

func (s *screen) draw(output []byte) {
	output, s.partial = append(s.partial, output...), nil
	for len(output) > 0 {
		ground := s.ahead.State() == parser.GroundState
		switch {
		case ground && !utf8.FullRune(output):
			s.partial, output = output, nil
		case ground && output[0] >= ' ' && output[0] != ansi.DEL:
			output = output[s.print(output):]
		default:
			if ground && output[0] == '\n' {
				s.makeRoom(output)
			}
			s.ahead.Advance(output[0])
			_, _ = s.Write(output[:1])
			s.put(s.then)
			if cursor := s.CursorPosition(); !cursor.In(s.Bounds()) { // as it was saved before a resize
				s.put(ansi.CursorPosition(cursor.X+1, cursor.Y+1))
			}
			output, s.then = output[1:], ""
		}
	}
	for _, line := range s.Scrollback().Lines() {
		s.remember(line)
	}
	s.ClearScrollback()
}

// makeRoom scrolls once for all the plain lines that output begins with, as each scroll copies the whole screen.
func (s *screen) makeRoom(output []byte) {
	if s.region || s.modes[ansi.ModeLeftRightMargin] || s.CursorPosition().Y < s.Height()-1 {
		return
	}
	plain, _, _ := bytes.Cut(output, []byte{ansi.ESC})
	if lines := min(bytes.Count(plain, []byte{'\n'}), s.Height()-1); lines > 1 {
		s.put(ansi.ScrollUp(lines) + ansi.CursorUp(lines))
	}
}

// print draws the first character of output, or as much ASCII as fits in the row, and gives the bytes that it took.
func (s *screen) print(output []byte) (taken int) {
	text, width, taken := nextText(output, s.Width()-s.CursorPosition().X)
	if width == 0 {
		if cell := s.before(); cell != nil && len(cell.Content)+len(text) <= maxCluster {
			cell.Content += string(text)
		}
		return taken
	}
	if s.modes[ansi.ModeAutoWrap] && (s.full || s.CursorPosition().X+width > s.Width()) {
		if cell := s.before(); cell != nil {
			cell.Link = wrapMark
		}
		s.put("\r\n")
	}
	if s.modes[ansi.ModeInsertReplace] {
		s.put(ansi.InsertCharacter(width))
	}
	end := s.CursorPosition().X + width
	_, _ = s.Write(text)
	s.full = end >= s.Width() && s.CursorPosition().X == s.Width()-1
	return taken
}

// nextText gives up to room characters of ASCII, or else one character with its marks.
func nextText(output []byte, room int) (text []byte, width, taken int) {
	for taken < min(room, len(output)) && output[taken] >= ' ' && output[taken] < ansi.DEL {
		taken++
	}
	if taken > 0 {
		return output[:taken], taken, taken
	}
	text, width = ansi.FirstGraphemeCluster(output, ansi.GraphemeWidth)
	if first, size := utf8.DecodeRune(output); size == 1 || first < 0xa0 { // not UTF-8, or a control
		return []byte("\ufffd"), 1, size
	} else if len(text) > maxCluster || !utf8.Valid(text) {
		text, width = ansi.FirstGraphemeCluster(output[:size], ansi.GraphemeWidth)
	}
	return text, width, len(text)
}

// before is the character that the cursor has just passed, if its row has one.
func (s *screen) before() *uv.Cell {
	cursor := s.CursorPosition()
	if !s.full {
		cursor.X--
	}
	if cell := s.CellAt(cursor.X, cursor.Y); cell == nil || cell.Width > 0 {
		return cell
	}
	return s.CellAt(cursor.X-1, cursor.Y)
}

func (s *screen) remember(line uv.Line) {
	s.history = append(s.history, rowOf(line))
	if len(s.history) > maxHistory {
		s.history, s.dropped = s.history[1:], s.dropped+1
	}
}

func (s *screen) line(y int) uv.Line {
	line := make(uv.Line, s.Width())
	for x := range line {
		line[x] = *s.CellAt(x, y)
	}
	return line
}

// resize wraps the shell's text anew, and moves what no longer fits to the history. A full-screen program redraws itself.
func (s *screen) resize(size Size) {
	if size == (Size{s.Width(), s.Height()}) {
		return
	}
	if s.IsAltScreen() {
		if s.CursorHidden() {
			defer s.put(ansi.HideCursor)
		}
		s.put(ansi.ResetModeAltScreenSaveCursor)
		defer s.put(ansi.SetModeAltScreenSaveCursor)
	}
	lines, cursor := s.reflow(size.Columns)
	over := min(max(len(lines)-size.Rows, 0), cursor.Y)
	for _, line := range lines[:over] {
		s.remember(line)
	}
	s.Resize(size.Columns, size.Rows)
	for y := range size.Rows {
		for x := range size.Columns {
			cell := uv.EmptyCell
			if over+y < len(lines) && x < len(lines[over+y]) {
				cell = lines[over+y][x]
			}
			*s.CellAt(x, y) = cell
		}
	}
	s.put(ansi.CursorPosition(cursor.X+1, cursor.Y-over+1))
	s.full, s.region = false, false
}

// reflow gives the screen's lines at another width, without blank ones at the end, and the cursor's place in them.
func (s *screen) reflow(columns int) (lines []uv.Line, cursor uv.Position) {
	old := s.CursorPosition()
	var current uv.Line
	for y := range s.Height() {
		line := s.line(y)
		used, wrapped := extent(line)
		if y == old.Y {
			used = max(used, old.X+1)
		}
		for x, cell := range line[:used] {
			if len(current)+cell.Width > columns {
				current[len(current)-1].Link = wrapMark
				lines, current = append(lines, current), nil
			}
			if old == uv.Pos(x, y) {
				cursor = uv.Pos(len(current), len(lines))
			}
			cell.Link = uv.Link{}
			current = append(current, cell)
		}
		if !wrapped || y == s.Height()-1 {
			lines, current = append(lines, current), nil
		}
	}
	for len(lines) > cursor.Y+1 && len(lines[len(lines)-1]) == 0 {
		lines = lines[:len(lines)-1]
	}
	return lines, cursor
}

func (s *screen) setDark(dark bool) {
	text, background := color.Black, color.White
	if dark {
		text, background = background, text
	}
	s.SetDefaultForegroundColor(text)
	s.SetDefaultBackgroundColor(background)
}

// close ends a Read. The emulator's own Close would race with it.
func (s *screen) close() {
	if pipe, ok := s.InputPipe().(io.Closer); ok {
		_ = pipe.Close() // it cannot fail
	}
}
