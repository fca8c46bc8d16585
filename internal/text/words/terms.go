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

// Root is what every word with a stem begins with: the stem of copy is copi, and that of making is make.
func Root(stem string) string {
	if len(stem) < 4 {
		return stem
	}
	return strings.TrimSuffix(strings.TrimSuffix(stem, "i"), "e")
}

// FlagTerms gives the terms for a lone letter of text that may be a command's short flag. 'k' and "k", as many
// programs declare one, have one term. -k has one of its own, and then that one. Any other letter has none.
func FlagTerms(text string, at int) []string {
	if letter := text[at] | 0x20; at == 0 || letter < 'a' || letter > 'z' {
		return nil
	}
	switch before, letter := text[at-1], text[at:at+1]; {
	case before == '-' && (at == 1 || strings.IndexByte(" \t\n\"'`[|", text[at-2]) >= 0):
		return []string{"-" + letter, "'" + letter}
	case (before == '"' || before == '\'') && at+1 < len(text) && text[at+1] == before:
		return []string{"'" + letter}
	}
	return nil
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
