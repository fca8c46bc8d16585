package tools

import (
	"fmt"
	"slices"
	"sort"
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
		tokens -= textsize.EstimateTokens(line + "\n")
		if tokens < 0 {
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

// Page gives about tokens of text from a byte offset on. If text goes on, more
// is a line that tells the model the next offset.
func Page(text string, offset, tokens int) (page, more string, err error) {
	if offset < 0 || offset > 0 && offset >= len(text) {
		return "", "", fmt.Errorf("offset %d is outside the text, which has %d bytes. Leave it out to start again", offset, len(text))
	} else if offset > 0 {
		offset = runeStart(text, offset)
	}
	rest, tokens := text[offset:], max(tokens-hintTokens, hintTokens)
	end := sort.Search(min(len(rest), 4*tokens), func(n int) bool { return textsize.EstimateTokens(rest[:n+1]) > tokens })
	if end == len(rest) {
		return rest, "", nil
	}
	if line := strings.LastIndexByte(rest[:end], '\n') + 1; line > end/2 {
		end = line
	}
	end = runeStart(rest, end)
	return rest[:end], fmt.Sprintf("\n[%d bytes more. To go on, call again with offset %d.]", len(rest)-end, offset+end), nil
}
