// Package term writes to terminals: it colours lode's own words, and keeps
// everyone else's from being obeyed.
package term

import (
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"mvdan.cc/sh/v3/syntax"
)

// IsTerminal reports whether stream is a file attached to a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Clean spells out control characters, direction overrides and invalid bytes,
// so that s shows as text. Newlines and tabs stay.
func Clean(s string) string {
	rest := s // mostly all is plain ASCII, which needs no decoding
	for rest != "" && (rest[0]-' ' < 0x7f-' ' || rest[0] == '\t') {
		rest = rest[1:]
	}
	if rest == "" || utf8.ValidString(rest) && !strings.ContainsFunc(rest, isControl) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case !isControl(r):
			b.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// CleanLine is Clean for what must stay on one line, such as a path.
func CleanLine(s string) string {
	return strings.ReplaceAll(Clean(s), "\n", `\n`)
}

func isControl(r rune) bool {
	return r != '\n' && r != '\t' && unicode.IsControl(r) || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}

// Style colours text, or leaves it alone. The zero value leaves it alone.
type Style struct{ on bool }

// NewStyle colours if stream is a terminal and NO_COLOR is unset.
func NewStyle(stream any) Style {
	return Style{IsTerminal(stream) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (s Style) wrap(code, text string) string {
	if !s.on || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold makes text bold.
func (s Style) Bold(text string) string { return s.wrap("1", text) }

// Dim makes text faint.
func (s Style) Dim(text string) string { return s.wrap("2", text) }

// Red makes text red.
func (s Style) Red(text string) string { return s.wrap("31", text) }

// Green makes text green.
func (s Style) Green(text string) string { return s.wrap("32", text) }

// Yellow makes text yellow.
func (s Style) Yellow(text string) string { return s.wrap("33", text) }

// Magenta makes text magenta.
func (s Style) Magenta(text string) string { return s.wrap("35", text) }

// Cyan makes text cyan.
func (s Style) Cyan(text string) string { return s.wrap("36", text) }

// Quote writes word so that it can be pasted into a shell.
func Quote(word string) string {
	if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
		return quoted
	}
	return CleanLine(word) // it has a NUL, which no argument can hold
}
