package words

import (
	"strings"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// Analyzer turns identifiers into the terms of the inverted index. It
// remembers its answers, and is not safe for concurrent use. The zero value is ready.
type Analyzer struct {
	terms map[string][]string
	stems map[string]string
	words []string
}

// Terms returns the stem of each word of an identifier. If there are several
// words, the last term is all of them joined, so that parse_date finds parseDate
// before it finds other uses of the two words. The caller must not change the result.
func (a *Analyzer) Terms(identifier string) []string {
	if terms, ok := a.terms[identifier]; ok {
		return terms
	}
	if a.terms == nil {
		a.terms = map[string][]string{}
	}
	terms := a.Analyze(identifier)
	a.terms[identifier] = terms
	return terms
}

// Analyze is Terms for a caller that remembers identifiers itself.
func (a *Analyzer) Analyze(identifier string) (terms []string) {
	if a.stems == nil {
		a.stems = map[string]string{}
	}
	if first, size := utf8.DecodeRuneInString(identifier); isUnspaced(first) && size < len(identifier) {
		return []string{fold(identifier[:size]), fold(identifier)}
	}
	if identifier[0] >= '0' && identifier[0] <= '9' && IsNoise(identifier) && !strings.Contains(identifier, "_") {
		return nil
	}
	a.words = Split(a.words[:0], identifier)
	for _, word := range a.words {
		if IsNoise(word) {
			continue
		}
		stem, ok := a.stems[word]
		if !ok {
			stem = Stem(word)
			a.stems[word] = stem
		}
		terms = append(terms, stem)
	}
	if len(a.words) > 1 {
		terms = append(terms, Stem(strings.Join(a.words, "")))
	}
	return terms
}

// Stem reduces an English word in lower case to its Snowball stem.
func Stem(word string) string {
	if len(word) < 4 || word[len(word)-1] < 'a' || word[len(word)-1] > 'z' {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}
