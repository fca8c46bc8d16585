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
		return ""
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
		return strings.TrimSpace(lines[min(max(e.Line, 1), len(lines))-1])
	}
	at := slices.IndexFunc(after, func(e chunker.SyntaxError) bool {
		return !slices.ContainsFunc(before, func(old chunker.SyntaxError) bool { return lineOf(oldLines, old) == lineOf(newLines, e) })
	})
	if at < 0 {
		return ""
	}
	first := after[at]
	if isTemplated(f, text, lineOf(newLines, first)) {
		return ""
	}
	shown := numbered(first.Line, textsize.Clip(lineOf(newLines, first), 160))
	// A parser stumbles after the fault, often lines after.
	if changed := firstDifference(oldLines, newLines); changed < first.Line && f.text != "" {
		shown = numbered(changed, textsize.Clip(strings.TrimSpace(newLines[changed-1]), 160)) + "\t(your change begins here)\n" + shown
	}
	return fmt.Sprintf("\nThis broke the syntax, at line %d: %s\n%s", first.Line, textsize.Clip(first.Message, 160), shown)
}

// templateTag matches the tags of Helm, Jinja, ERB and the like, but no ${{ }} of a GitHub workflow.
var templateTag = lazyRegexp(`(?:^|[^$])\{\{.*\}\}|\{\{-|\{%|<%`)

// isTemplated reports whether new tags may be all that is wrong with text: a template need not parse until it is filled in.
func isTemplated(f file, text, failedLine string) bool {
	tags := func(text string) int { return len(templateTag().FindAllStringIndex(text, -1)) }
	if chunker.LanguageOf(f.path, nil) == "yaml" { // its parser names the line where the enclosing block begins
		failedLine = text
	}
	return tags(text) > tags(f.text) && (tags(failedLine) > 0 || strings.Contains(text, "{%") || strings.Contains(text, "<%"))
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
