package tools

import (
	"fmt"
	"sort"
	"strings"

	"github.com/lode/lode/internal/text/textsize"
)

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
