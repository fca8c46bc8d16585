package memory

import (
	"regexp"
	"strings"
	"unicode"
)

// quoted finds quote in text, whatever its case and spacing, and returns text's
// own words for it. Where the rest of the sentence might turn the sense round
// or narrow it, that is part of them.
func quoted(text, quote string) (string, bool) {
	parts := strings.Fields(strings.Trim(quote, " .\"“”"))
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	pattern, err := regexp.Compile(`(?i)` + strings.Join(parts, `\s+`))
	if err != nil || len(parts) == 0 {
		return "", false
	}
	at := pattern.FindStringIndex(text)
	if at == nil {
		return "", false
	}
	start, end, first, last := at[0], at[1], 0, sentenceEnd(text, at[1]-1)
	for _, stop := range english().sentence.FindAllStringIndex(text[:start], -1) {
		// A line that goes on in lower case was only wrapped.
		if text[stop[0]] != '\n' || !unicode.IsLower(rune(text[stop[1]])) {
			first = stop[1]
		}
	}
	for last < len(text) && text[last-1] == '\n' && unicode.IsLower(rune(text[last])) {
		last = sentenceEnd(text, last)
	}
	before, after := text[first:start], text[end:last]
	// Only in English can lode tell that a part is safe to leave out.
	if english().qualifier.MatchString(before) || isForeign(text) {
		start = first
	} else {
		start = first + strings.LastIndexAny(before, " \t\n") + 1
	}
	if cut := strings.IndexAny(after, ",;"); cut >= 0 && !english().qualifier.MatchString(after) && !isForeign(text) {
		last = end + cut
	}
	return strings.TrimLeft(strings.TrimSpace(text[start:last]), "-* "), true
}
