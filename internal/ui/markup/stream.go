package markup

import "unicode/utf8"

// maxTail is the most lines that Stream.Tail gives.
const maxTail = 40

// Markdown renders a whole text.
func (t *Theme) Markdown(text string, width int) []string {
	s := t.Stream(width)
	return append(s.Write(text), s.Close()...)
}

// Stream renders Markdown that comes in pieces, cut anywhere. The lines of
// Write and Close together are those of Markdown. It is for one goroutine.
type Stream struct {
	scanner scanner
	painter painter
}

// Stream begins a text.
func (t *Theme) Stream(width int) *Stream {
	return &Stream{painter: painter{theme: t, width: clampWidth(width)}}
}

// Resize sets the width of the lines that are not yet final.
func (s *Stream) Resize(width int) { s.painter.width = clampWidth(width) }

// Write takes the next piece, and returns the lines that became final.
func (s *Stream) Write(piece string) []string { return s.painter.paint(s.scanner.write(piece)) }

// Tail returns the lines after the final ones, which may still change, or the
// last maxTail of them. It renders them anew, so call it once a frame.
func (s *Stream) Tail() []string {
	ahead := *s
	ahead.scanner.rest = withoutFlicker(s.scanner.rest)
	lines := ahead.painter.paint(ahead.scanner.finish())
	return lines[max(len(lines)-maxTail, 0):]
}

// withoutFlicker leaves out of an unfinished line what would only flash: half of a
// character, or marks whose meaning is not yet known.
func withoutFlicker(text string) string {
	if leading(text, "-*_=#`~|:> \t") == len(text) {
		return ""
	}
	for at := len(text) - 1; at >= max(len(text)-utf8.UTFMax, 0); at-- {
		if utf8.RuneStart(text[at]) && !utf8.FullRuneInString(text[at:]) {
			return text[:at]
		}
	}
	return text
}

// Close returns the last lines, and makes the stream ready for another text.
func (s *Stream) Close() []string {
	lines := s.painter.paint(s.scanner.finish())
	*s = *s.painter.theme.Stream(s.painter.width)
	return lines
}
