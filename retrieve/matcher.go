package retrieve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/words"
)

// Matcher finds a query's words in results, for showing them. It is not safe for concurrent use.
type Matcher struct {
	weights  map[string]float64
	analyzer words.Analyzer
}

// NewMatcher matches as the search for query did that gave the results.
func NewMatcher(query string, results []Result) *Matcher {
	if len(results) > 0 {
		query = cmp.Or(results[0].Corrected, query)
	}
	m := &Matcher{weights: map[string]float64{}}
	for _, t := range parseQuery(Request{Query: query}).Terms {
		m.weights[t.Text] = t.Weight()
	}
	return m
}

// Spans gives the start and end offsets of the words in line that match, in order.
func (m *Matcher) Spans(line string) (spans [][2]int) {
	for at, identifier := range words.Identifiers(line) {
		if !slices.ContainsFunc(m.analyzer.Terms(identifier), func(term string) bool { return m.weights[term] > 0 }) {
			continue
		}
		if n := len(spans); n > 0 && at <= spans[n-1][1] {
			spans[n-1][1] = at + len(identifier)
		} else {
			spans = append(spans, [2]int{at, at + len(identifier)})
		}
	}
	return spans
}

// Preview picks up to count lines of a result, as offsets from its first line,
// in order: the one that names its symbol, and those that match most. main is
// the one to open the file at.
func (m *Matcher) Preview(r Result, count int) (chosen []int, main int) {
	lines := strings.Split(r.Text, "\n")
	scores, naming := make([]float64, len(lines)), namingLine(lines, r.Symbol)
	had := map[string]bool{"": len(lines) > 1}
	for n, line := range lines {
		content := strings.Trim(line, " \t{}()[];,/*\"'#=-")
		if had[content] && n != naming {
			continue
		}
		if len(chosen) == 0 && n < naming { // a doc comment's first line says the most
			scores[n]++
		}
		chosen, had[content] = append(chosen, n), true
		matched := map[string]bool{}
		for _, identifier := range words.Identifiers(line) {
			for _, term := range m.analyzer.Terms(identifier) {
				if !matched[term] {
					matched[term], scores[n] = true, scores[n]+m.weights[term]
				}
			}
		}
		if n == naming {
			scores[n] += 1000
		} else if n > naming {
			scores[n] += 0.1
		}
	}
	if len(chosen) == 0 {
		return []int{0}, 0
	}
	slices.SortStableFunc(chosen, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	chosen, main = chosen[:min(len(chosen), count)], chosen[0]
	slices.Sort(chosen)
	return chosen, main
}

// namingLine finds the first line outside a comment that has the symbol's own name, or -1.
func namingLine(lines []string, symbol string) int {
	if _, heading, ok := strings.Cut(symbol, " > "); ok {
		return slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(heading, strings.Trim(line, "#= ")) && line != "" })
	}
	name := chunker.Symbol{Name: symbol}.Base()
	return slices.IndexFunc(lines, func(line string) bool {
		if chunker.IsComment(line) && !strings.HasPrefix(line, "#") || hasPrefix(strings.TrimSpace(line), "# ", "@") {
			return false
		}
		for _, identifier := range words.Identifiers(line) {
			if identifier == name {
				return true
			}
		}
		return false
	})
}
