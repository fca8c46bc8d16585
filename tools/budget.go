package tools

import (
	"cmp"
	"fmt"
	"math"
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
	return cut(output, tokens, tokens/2, func(string) string { return hint })
}

// cut keeps about head tokens of the output's start, and of its end what else fits in tokens.
// It stops and starts again between files or functions, where one is near.
func cut(output string, tokens, head int, hint func(omitted string) string) string {
	if textsize.EstimateTokens(output) <= tokens {
		return output
	}
	whole := textfile.Lines(output)
	lines := make([]string, len(whole))
	for i, line := range whole {
		lines[i] = textsize.Clip(line, min(tokens, 400))
	}
	tokens -= hintTokens
	if fit(lines, tokens) == len(lines) {
		return strings.Join(lines, "\n") + "\n[Long lines were cut. " + hint(output) + "]"
	}
	end := fit(lines, min(head, tokens))
	end = bestBreak(lines, end, end*2/3)
	backwards := slices.Clone(lines[end:])
	slices.Reverse(backwards)
	start := len(lines) - fit(backwards, tokens-min(head, tokens))
	start = bestBreak(lines, start, start+(len(lines)-start)/3)
	omitted := strings.Join(whole[end:start], "\n")
	gap := fmt.Sprintf("[%d lines left out. %s]", start-end, hint(omitted))
	return strings.Join(slices.Concat(lines[:end], []string{gap}, lines[start:]), "\n")
}

var (
	fileStart = lazyRegexp(`^(diff --git |==> .* <==$|commit [0-9a-f]{40}|[=#-]{2,} \S+\.\w+|package \w+$|<\?php|#!/)`)
	grepPlace = lazyRegexp(`^[\w./-]+\.\w+[:-]`)
)

// bestBreak is the line, from want towards limit, before which the output is best broken.
func bestBreak(lines []string, want, limit int) int {
	best, bestStrength := want, math.MinInt
	for at := want; at > 0 && at < len(lines); at += cmp.Compare(limit, want) {
		line, above, strength := lines[at], lines[at-1], math.MinInt
		switch {
		case fileStart().MatchString(line), grepPlace().MatchString(line) && !strings.HasPrefix(above, grepPlace().FindString(line)):
			strength = 1
		case strings.HasPrefix(line, "@@ "), strings.TrimSpace(above) == "" && strings.TrimSpace(line) != "":
			strength = len(strings.TrimLeft(line, " \t")) - len(line) // the less indented, the more it begins
		}
		if strength > bestStrength {
			best, bestStrength = at, strength
		}
		if at == limit {
			break
		}
	}
	return best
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
