// Package textsize measures text in tokens, and cuts it to a size.
package textsize

import (
	"sort"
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

// Tail returns at most size bytes from the end of text, in whole characters.
func Tail(text string, size int) string {
	return strings.ToValidUTF8(text[len(text)-min(len(text), max(size, 0)):], "")
}

// Shrink returns the longest result of cut that fits in tokens. cut is given a number of bytes to keep, up to most.
func Shrink(tokens, most int, cut func(size int) string) string {
	return cut(sort.Search(most, func(size int) bool { return EstimateTokens(cut(size+1)) > tokens }))
}
