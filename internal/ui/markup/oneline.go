package markup

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/term"
)

// Plain makes anyone's text one harmless line.
func Plain(text string) string { return strings.ReplaceAll(term.CleanLine(text), "\t", " ") }

// KeepEnd cuts a line to width from the left, as suits a path. With no room for more than the ellipsis, it gives nothing.
func KeepEnd(text string, width int) string {
	over := ansi.StringWidth(text) - width
	switch {
	case over <= 0:
		return text
	case width < 3:
		return ""
	}
	return ansi.TruncateLeft(text, over+2, "…") // one more, as the cut may fall in a wide character
}
