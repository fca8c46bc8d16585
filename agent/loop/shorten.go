package loop

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
)

// head is text, or its start if it is longer than tokens.
func head(text string, tokens int) string {
	start := text
	for size := textsize.EstimateTokens(start); size > max(tokens, 0); size = textsize.EstimateTokens(start) {
		start = textsize.Head(start, len(start)*max(tokens, 0)/size)
	}
	if start != text {
		start += "…"
	}
	return start
}

// someOf joins the first items, and counts the rest.
func someOf(items []string) string {
	const most = 20
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// listPaths names as many as fit, and says where the rest are.
func listPaths(paths []string, tokens int) string {
	var list []string
	for i, path := range paths {
		if strings.ContainsFunc(path, func(r rune) bool { return !inName(r) }) {
			path = defuse.Tags(strconv.Quote(path))
		}
		if tokens -= textsize.EstimateTokens(path + ", "); tokens < 0 {
			list = append(list, strconv.Itoa(len(paths)-i)+" more (read the path "+storedChanges+")")
			break
		}
		list = append(list, path)
	}
	return strings.Join(list, ", ")
}
