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

// FenceAfter follows Markdown line by line. fence is the line that opened the code which line is in, or empty,
// and the result is the same for the next line.
func FenceAfter(line, fence string) string {
	const longest = 80 // of a line that opens code
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") || len(line) > longest {
		return fence
	}
	info := strings.TrimLeft(line, line[:1])
	switch {
	case fence == "" && !strings.Contains(info, "`"):
		return line + "\n"
	case fence != "" && info == "" && line[0] == fence[0] && !strings.HasPrefix(fence, line+line[:1]):
		return ""
	}
	return fence
}
