package features

import (
	"strings"

	"github.com/lode/lode/internal/text/words"
)

// minMessageWords is the fewest words of a string that a query will not have by chance.
const minMessageWords = 3

// messageIn counts the words of the string in text of which the query has most, as it has when someone pastes what a
// program printed. The values that were filled in need not match: "no site %s here" stands in "no site a.org here".
func (q *query) messageIn(text string) (most int) {
	for {
		open := strings.IndexAny(text, "\"'`")
		if open < 0 {
			return most
		}
		length := strings.IndexAny(text[open+1:], text[open:open+1]+"\n") + 1
		if length > 0 && text[open+length] != '\n' {
			if count := q.wordsQuoted(text[open+1 : open+length]); count >= minMessageWords {
				most = max(most, count)
			}
			open += length
		}
		text = text[open+1:]
	}
}

// wordsQuoted counts the words in those fixed parts of a format string that the query has.
func (q *query) wordsQuoted(format string) (count int) {
	for strings.Contains(format, " ") {
		var part string
		part, format = cutPlaceholder(format)
		part = strings.Trim(part, " :;,.!?'\"`([])=")
		if spaces := strings.Count(part, " "); spaces > 0 && strings.Contains(q.Query.Query, part) {
			for range words.Identifiers(part) {
				count++
			}
		}
	}
	return count
}

// cutPlaceholder cuts around the first of such things as %s, {name}, ${a.b}, #{x}, $x and \n.
func cutPlaceholder(format string) (before, after string) {
	start := strings.IndexAny(format, `%{$#\`)
	if start < 0 {
		return format, ""
	}
	rest := format[start+1:]
	if format[start] == '{' || strings.HasPrefix(rest, "{") {
		_, after, _ = strings.Cut(rest, "}")
		return format[:start], after
	}
	_, after, _ = strings.Cut(rest, " ")
	return format[:start], after
}
