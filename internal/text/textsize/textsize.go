// Package textsize measures text in tokens, and cuts it to a size.
package textsize

import (
	"strings"
	"unicode/utf8"
)

// EstimateTokens errs on the high side for code: it counts 3.5 bytes of ASCII
// to a token, and 2 bytes of anything else.
func EstimateTokens(text string) int {
	fourteenths := 4 * len(text)
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			fourteenths += 3
		}
	}
	return (fourteenths + 13) / 14
}

// Head returns at most size bytes from the start of text, in whole characters.
func Head(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), max(size, 0))], "")
}

// Clip is Head, with an ellipsis if that left anything out.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return Head(text, size) + "…"
}
