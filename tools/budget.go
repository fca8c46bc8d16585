package tools

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
)

// hintTokens is kept back from a budget for the line that says how to get the rest.
const hintTokens = 40

// fit returns how many of lines, from the first, fit in tokens.
func fit(lines []string, tokens int) int {
	for i, line := range lines {
		if tokens -= textsize.EstimateTokens(line + "\n"); tokens < 0 {
			return i
		}
	}
	return len(lines)
}

// list joins as many lines as fit, and says what to do about the others.
func list(lines []string, tokens int, hint string) string {
	n := fit(lines, tokens-hintTokens)
	text := strings.Join(lines[:n], "\n")
	if n < len(lines) {
		text += strings.TrimRight(fmt.Sprintf("\n[%d more. %s", len(lines)-n, hint), " ") + "]"
	}
	return text
}

// Clip shortens a command's output to about tokens by leaving out its middle.
// The gap carries hint.
func Clip(output string, tokens int, hint string) string {
	if textsize.EstimateTokens(output) <= tokens {
		return output
	}
	lines := textfile.Lines(output)
	for i, line := range lines {
		lines[i] = textsize.Clip(line, min(tokens, 400))
	}
	tokens -= hintTokens
	if fit(lines, tokens) == len(lines) {
		return strings.Join(lines, "\n") + "\n[Long lines were cut. " + hint + "]"
	}
	head := fit(lines, tokens/2)
	backwards := slices.Clone(lines[head:])
	slices.Reverse(backwards)
	tail := len(lines) - fit(backwards, tokens/2)
	gap := fmt.Sprintf("[%d lines left out. %s]", tail-head, hint)
	return strings.Join(slices.Concat(lines[:head], []string{gap}, lines[tail:]), "\n")
}

func runeStart(s string, at int) int {
	for at > 0 && !utf8.RuneStart(s[at]) {
		at--
	}
	return at
}

// numbered gives lines their numbers, without a final newline.
func numbered(first int, lines ...string) string {
	return strings.TrimSuffix(retrieve.NumberLines(strings.Join(lines, "\n")+"\n", first), "\n")
}
