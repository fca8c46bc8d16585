package markup

import "strings"

// Markdown renders a whole text.
func (t *Theme) Markdown(text string, width int) []string {
	s := t.Stream(width)
	return append(s.Write(text), s.Close()...)
}

// Stream renders Markdown that comes in pieces.
type Stream struct {
	theme *Theme
	width int
	rest  string
}

// Stream begins a text.
func (t *Theme) Stream(width int) *Stream { return &Stream{theme: t, width: width} }

// Resize sets the width of the lines that are not yet final.
func (s *Stream) Resize(width int) { s.width = width }

// Write takes the next piece, and returns the lines that became final.
func (s *Stream) Write(piece string) []string {
	s.rest += piece
	end := strings.LastIndexByte(s.rest, '\n') + 1
	done := s.rest[:end]
	s.rest = s.rest[end:]
	return s.theme.Wrap(done, s.width)
}

// Tail returns the lines after the final ones, which may still change. Call it once a frame.
func (s *Stream) Tail() []string { return s.theme.Wrap(s.rest, s.width) }

// Close returns the last lines, and makes the stream ready for another text.
func (s *Stream) Close() []string {
	defer func() { s.rest = "" }()
	return s.Tail()
}
