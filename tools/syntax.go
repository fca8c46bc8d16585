package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// syntaxWarning names the first error that giving f this text brings in, or is empty.
func syntaxWarning(f file, text string) string {
	after, _ := chunker.SyntaxErrors(f.path, []byte(text))
	if len(after) == 0 {
		return ""
	}
	var before []chunker.SyntaxError
	if strings.TrimSpace(f.text) != "" {
		var checked bool
		// An old error can surface elsewhere after an edit, so only more of them count.
		if before, checked = chunker.SyntaxErrors(f.path, []byte(f.text)); !checked || len(after) <= len(before) {
			return ""
		}
	}
	oldLines, newLines := strings.Split(f.text, "\n"), strings.Split(text, "\n")
	lineOf := func(lines []string, e chunker.SyntaxError) string {
		return strings.TrimSpace(lines[min(e.Line, len(lines))-1])
	}
	at := slices.IndexFunc(after, func(e chunker.SyntaxError) bool {
		return !slices.ContainsFunc(before, func(old chunker.SyntaxError) bool { return lineOf(oldLines, old) == lineOf(newLines, e) })
	})
	if at < 0 {
		return ""
	}
	first, verdict := after[at], "This broke the syntax, at"
	if first.Doubtful {
		verdict = "This seems to have broken the syntax, near"
	}
	return fmt.Sprintf("\n%s line %d: %s\n%s", verdict, first.Line, clipLine(first.Message, 160), numbered(first.Line, clipLine(lineOf(newLines, first), 160)))
}
