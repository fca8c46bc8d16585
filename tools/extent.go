package tools

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/amount"
)

// Extent says in a few words how much the text of a successful search, grep, find or read
// holds. It is empty for other tools, and where there is nothing to count.
func Extent(tool, text string) string {
	rows := strings.Split(text, "\n")
	switch tool {
	case "search":
		return searchExtent(rows)
	case "grep":
		if at := strings.LastIndex(text, "\n["); at >= 0 && strings.Contains(text[at:], " match in ") {
			total, _, _ := strings.Cut(text[at+2:], " match in ")
			return total
		}
		if countNumbered(rows) == 0 && strings.Contains(text, "\n[shown earlier") {
			return "shown earlier"
		}
		return cmp.Or(some(countNumbered(rows), "line"), nothing)
	case "find":
		if strings.HasPrefix(text, "No file matches") || text == "The folder is empty." {
			return nothing
		}
		if more, isCut := leadingCount(strings.TrimPrefix(rows[len(rows)-1], "["), " more."); isCut {
			return some(len(rows)-1+more, "name")
		}
		return some(len(rows), "name")
	case "read":
		if n := countNumbered(rows); n > 0 || !strings.Contains(text, "shown earlier") {
			return some(n, "line")
		}
		return "shown earlier"
	}
	return ""
}

const nothing = "nothing found"

// searchExtent counts the places that are shown now or were earlier, and a symbol's uses or the like.
func searchExtent(rows []string) string {
	places, listed := 0, false
	for _, row := range rows {
		// Journals also hold uses that were found "by spelling".
		if _, counts := leadingCount(strings.TrimPrefix(row, "At least "), " "); counts && strings.HasSuffix(row, ":") {
			count := strings.TrimSuffix(strings.TrimSuffix(row, ":"), ", by spelling")
			return strings.TrimPrefix(some(places, "place")+", "+strings.ToLower(count), ", ")
		}
		switch {
		case strings.HasPrefix(row, "Shown earlier"), strings.HasPrefix(row, "Definitions"):
			listed = true
		case row == "Also relevant:", row == "No uses.", row == TeamIsDown, strings.HasPrefix(row, "["):
			listed = false
		case listed, strings.HasPrefix(row, "## "):
			places++
		}
	}
	return cmp.Or(some(places, "place"), nothing)
}

func some(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return amount.Of(n, noun)
}

// leadingCount reads the number that row begins with, if after follows it.
func leadingCount(row, after string) (int, bool) {
	digits, _, found := strings.Cut(row, after)
	n, err := strconv.Atoi(digits)
	return n, found && err == nil
}

func isNumbered(row string) bool {
	_, ok := leadingCount(row, "\t")
	return ok
}

func countNumbered(rows []string) (n int) {
	for _, row := range rows {
		if isNumbered(row) {
			n++
		}
	}
	return n
}
