package tools

import (
	"fmt"
	"go/format"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/textsize"
)

// syntaxWarning names the first error that giving f this text brings in, or is empty.
func syntaxWarning(f file, text string) string {
	after, _ := chunker.SyntaxErrors(f.path, []byte(text))
	if len(after) == 0 {
		return formatWarning(f, text)
	}
	var before []chunker.SyntaxError
	if strings.TrimSpace(f.text) != "" {
		var checked bool
		// An old error can surface elsewhere after an edit, so only more of them count.
		before, checked = chunker.SyntaxErrors(f.path, []byte(f.text))
		if !checked || len(after) <= len(before) {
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
	shown := numbered(first.Line, textsize.Clip(lineOf(newLines, first), 160))
	// A parser stumbles after the fault, often lines after.
	if changed := firstDifference(oldLines, newLines); changed < first.Line && f.text != "" {
		shown = numbered(changed, textsize.Clip(strings.TrimSpace(newLines[changed-1]), 160)) + "\t(your change begins here)\n" + shown
	}
	return fmt.Sprintf("\n%s line %d: %s\n%s", verdict, first.Line, textsize.Clip(first.Message, 160), shown)
}

// firstDifference is the number of the first line of b that a does not have in that place.
func firstDifference(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)-1) && a[n] == b[n] {
		n++
	}
	return n + 1
}

// formatWarning is for Go, whose one layout every project keeps to.
func formatWarning(f file, text string) string {
	if !strings.HasSuffix(f.path, ".go") || len(text) > 1<<20 {
		return ""
	}
	formatted, err := format.Source([]byte(text))
	if err != nil || string(formatted) == text {
		return ""
	}
	if before, err := format.Source([]byte(f.text)); f.text != "" && (err != nil || string(before) != f.text) {
		return ""
	}
	return fmt.Sprintf("\nFrom line %d it is not as gofmt would have it: run gofmt -w on the file.", firstDifference(strings.Split(string(formatted), "\n"), strings.Split(text, "\n")))
}
