package mcp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/lode/lode/internal/text/textsize"
)

const maxFound, maxTerms = 5, 32

// overview names the servers, and as many of each one's tools as its share of tokens allows.
func (all toolset) overview(tokens int) string {
	var servers []*server
	names := map[*server][]string{}
	for _, e := range all {
		if names[e.server] == nil {
			servers = append(servers, e.server)
		}
		names[e.server] = append(names[e.server], textsize.Head(plainName(e.tool.name), maxName))
	}
	var parts []string
	for _, s := range servers {
		part := fmt.Sprintf("%.32s (%d", plainName(s.Name), len(names[s]))
		for i, name := range names[s] {
			separator := ", "
			if i == 0 {
				separator = ": "
			}
			if textsize.EstimateTokens(part+separator+name) > tokens/len(servers) {
				part += separator + "…"
				break
			}
			part += separator + name
		}
		parts = append(parts, part+")")
	}
	return strings.Join(parts, "; ")
}

// find describes the best matches in full, and names the rest.
func (all toolset) find(query string, tokens int) string {
	ranked := all.rank(query)
	if len(all) == 0 {
		return "No server offers a tool now. One may be waiting for the user to sign in."
	} else if len(ranked) == 0 {
		return fit("No tool matches. Find one by its name: "+all.names(), tokens)
	}
	text := ""
	for i, e := range ranked {
		// A long description gives way to the arguments.
		full := fmt.Sprintf("%s: %s\narguments: %s\n", e.name, fit(e.tool.description, tokens/2), e.tool.schema)
		if i == maxFound || i > 0 && textsize.EstimateTokens(text+full) > tokens*3/4 {
			text += "Also: " + ranked[i:min(len(ranked), i+20)].names()
			break
		}
		text += full
	}
	return fit(strings.TrimSpace(text), tokens)
}

func (all toolset) names() string {
	names := make([]string, len(all))
	for i, e := range all {
		names[i] = e.name
	}
	return strings.Join(names, ", ")
}

// rank scores a tool by the query's words that it has: more for a rare one, and more in its name.
func (all toolset) rank(query string) toolset {
	if e := all.named(strings.TrimSpace(query)); e != nil {
		return toolset{e}
	}
	names, texts := make([]string, len(all)), make([]string, len(all))
	for i, e := range all {
		names[i], texts[i] = strings.ToLower(e.server.Name+" "+e.tool.name), strings.ToLower(e.tool.description)
	}
	terms := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	scores := map[*entry]float64{}
	for _, term := range terms[:min(len(terms), maxTerms)] {
		if len(term) > 3 {
			term = strings.TrimSuffix(term, "s")
		}
		weights := map[*entry]float64{}
		for i, e := range all {
			if len(term) > 1 && strings.Contains(names[i], term) {
				weights[e] = 3
			} else if strings.Contains(texts[i], term) {
				weights[e] = 1
			}
		}
		for e, weight := range weights {
			scores[e] += weight * math.Log1p(float64(len(all))/float64(len(weights)))
		}
	}
	ranked := slices.DeleteFunc(slices.Clone(all), func(e *entry) bool { return scores[e] == 0 })
	slices.SortStableFunc(ranked, func(a, b *entry) int { return cmp.Compare(scores[b], scores[a]) })
	return ranked
}
