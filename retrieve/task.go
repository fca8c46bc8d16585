package retrieve

import (
	"regexp"
	"strings"
	"sync"

	"github.com/lode/lode/internal/text/words"
)

// chore matches the words with which a task asks for its tests or docs. Its groups are the two.
var chore = sync.OnceValue(func() *regexp.Regexp {
	const (
		opening = `(?:(?:^|[.,;:!?)\n]|\b(?:and|then|please|also))\s*(?:add|write|include|extend|update|needs?)|\b(?:with|plus|including))`
		filler  = `(?: (?:an?|the|some|new|more|few|unit|regression|integration|failing|matching|table-driven))*`
		tests   = `(test cases?|test coverage|tests?|specs?)`
		docs    = `(docs|documentation|readme|(?:changelog|what's.new|release.notes?)(?: entry)?)`
		closing = `(?: and (?:docs|tests))?(?: too| as well| for (?:it|this|that|both|them))?`
	)
	return regexp.MustCompile(`(?i)` + opening + filler + ` (?:` + tests + `|` + docs + `)\b` + closing + `(?:\s*(?:[.,;!)\n]|$)| (?:for|that|to|covering|and)\b)`)
})

// withoutChores takes out of a task its requests for tests and docs, which say nothing of
// where the work is, and reports whether there was one for tests. A task that opens with docs is about them.
func withoutChores(task string) (rest string, wantsTests bool) {
	var kept strings.Builder
	from := 0
	for _, at := range chore().FindAllStringSubmatchIndex(task, 8) {
		if forTests := at[2] >= 0; forTests || at[0] > 0 {
			kept.WriteString(task[from:at[0]] + " " + strings.Repeat("\n", strings.Count(task[at[0]:at[1]], "\n")))
			from, wantsTests = at[1], wantsTests || forTests
		}
	}
	rest = strings.TrimSpace(kept.String() + task[from:])
	if rest == "" {
		return task, false
	}
	return rest, wantsTests
}

// proseFirst moves an example that opens a task to its end, so that the title is what the task says of it.
func proseFirst(task string) string {
	code, ok := strings.CutPrefix(task, "```")
	code, prose, _ := strings.Cut(code, "\n```")
	prose = strings.TrimSpace(prose)
	if !ok || prose == "" {
		return task
	}
	return prose + "\n```" + code + "\n```"
}

// IsSmallTalk reports whether a message to an agent speaks only of their work
// together, as "thanks, commit it" does. Some code always has such words.
func IsSmallTalk(message string) bool {
	for at, word := range words.Identifiers(message) {
		lower := strings.ToLower(word)
		if looksLikeCode(message, at, word) || len(word) > 1 && !stopWords()[lower] && !talkWords()[words.Stem(lower)] {
			return false
		}
	}
	return true
}

var talkWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		again ahead all amend anything branch change commit continue diff done edit everything explain fail fine first fix go good great
		hey keep last left look made make message mind more never new nice no not now ok okay one open other pass perfect pr pull push
		request rest revert right run same second show sound squash stop summarise summarize sure test touch try undo up use work wrong
		yes`) {
		set[words.Stem(word)] = true
	}
	return set
})
