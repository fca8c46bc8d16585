package complete

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// How well a query fits a name, at best. Length and gaps count against it.
const (
	scattered = 1000 * (iota + 1)
	scatteredInBase
	inside
	insideBase
	prefix
	whole
)

// fit scores a name, whose last part begins at base, for a query. Both are in
// lower case. It is 0 unless the name has the query's characters in order.
func fit(name string, base int, query string) int {
	gaps, ok := scatter(name, query)
	if !ok {
		return 0
	}
	last, excess := name[base:], min(len(name), 200)
	rest, begins := strings.CutPrefix(last, query)
	switch {
	case name == query:
		return whole
	case begins && (rest == "" || rest[0] == '.'):
		return whole - excess
	case begins || strings.HasPrefix(name, query) && len(query) > base:
		return prefix - excess
	case strings.Contains(last, query):
		return insideBase - excess
	case strings.Contains(name, query):
		return inside - excess
	}
	if gaps, ok := scatter(last, query); ok {
		return scatteredInBase - excess - min(20*gaps, 400)
	}
	return scattered - excess - min(20*gaps, 400)
}

// scatter finds query's characters in order, and counts the breaks between them.
func scatter(name, query string) (gaps int, ok bool) {
	for i, r := range query {
		at := strings.IndexRune(name, r)
		if at < 0 {
			return 0, false
		}
		if at > 0 && i > 0 {
			gaps++
		}
		_, size := utf8.DecodeRuneInString(name[at:])
		name = name[at+size:]
	}
	return gaps, true
}

// ranking keeps the best of what it is shown, and of equals the first.
type ranking[T any] struct {
	items  []T
	scores []int
}

func (r *ranking[T]) consider(item T, score int) {
	at := len(r.scores)
	for at > 0 && r.scores[at-1] < score {
		at--
	}
	if score > 0 && at < maxCompletions {
		kept := min(len(r.items), maxCompletions-1)
		r.items, r.scores = slices.Insert(r.items[:kept], at, item), slices.Insert(r.scores[:kept], at, score)
	}
}
