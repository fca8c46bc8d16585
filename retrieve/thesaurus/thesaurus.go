// Package thesaurus leads from everyday words to the terms that code has for the same things:
// from "give up waiting" to timeout and deadline.
//
// Its names may change in any release.
package thesaurus

import (
	"cmp"
	_ "embed" // for the entries
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/words"
)

// entries has a line for each concept: the terms that code has for it, the usual one first, then a colon, and then
// everyday phrases with commas between them. All is in lower case and without stop words. It is model-written.
// It is scanned for the few words that are asked, which takes less time than parsing it would.
//
//go:embed thesaurus.txt
var entries string

// Term is the stem of a word of code.
type Term struct {
	Stem     string
	Strength float64 // about 1 for a term that is well described
}

const (
	bestEntries = 60
	laterTerm   = 0.85 // the strength of an entry's term, as a share of that of the term before it
	fullScore   = 8    // what two fairly rare words give an entry that has them as a phrase
)

// Related gives up to limit terms that the stems describe, the likeliest first. None of them is one of the stems.
func Related(stems []string, limit int) []Term {
	scores := scoreEntries(stems)
	best := slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	strengths := map[string]float64{}
	for _, entry := range best[:min(len(best), bestEntries)] {
		terms, _, _ := strings.Cut(entries[entry:], ":")
		strength := scores[entry] * scores[entry] / (fullScore * fullScore)
		for term := range strings.FieldsSeq(terms) {
			strengths[words.Stem(term)] += strength
			strength *= laterTerm
		}
	}
	var related []Term
	for stem, strength := range strengths {
		if !slices.Contains(stems, stem) {
			related = append(related, Term{stem, strength})
		}
	}
	slices.SortFunc(related, func(a, b Term) int { return cmp.Or(cmp.Compare(b.Strength, a.Strength), cmp.Compare(a.Stem, b.Stem)) })
	return related[:min(len(related), limit)]
}

// Has reports whether a stem is that of a word in the thesaurus.
func Has(stem string) bool {
	for range uses(stem) {
		return true
	}
	return false
}

// scoreEntries gives each entry, by its offset, the rarity of the stems that it has. A stem counts fully where
// all the words of its phrase are asked, and a little more for each further phrase that has it.
func scoreEntries(stems []string) map[int]float64 {
	const partial, repeated, mostRepeats = 0.5, 0.15, 3
	found, asked := make([][]use, len(stems)), map[int]int{}
	for i, stem := range stems {
		found[i] = slices.Collect(uses(stem))
		for _, u := range found[i] {
			asked[u.phrase]++
		}
	}
	scores, total := map[int]float64{}, float64(strings.Count(entries, "\n"))
	for _, all := range found {
		best, count := map[int]float64{}, map[int]int{}
		for _, u := range all {
			share := 1.0
			if asked[u.phrase] < u.words {
				share = partial / math.Sqrt(float64(u.words-1))
			}
			best[u.entry] = max(best[u.entry], share)
			count[u.entry]++
		}
		rarity := math.Log(total / float64(len(best)))
		for entry, share := range best {
			scores[entry] += rarity * (share + repeated*float64(min(count[entry]-1, mostRepeats)))
		}
	}
	return scores
}

// use is a place where a word stands. Each of an entry's terms is a phrase of one word.
type use struct {
	entry, phrase int // offsets
	words         int // in the phrase
}

// uses finds the words that have a stem.
func uses(stem string) iter.Seq[use] {
	return func(yield func(use) bool) {
		root, hasStem := words.Root(stem), map[string]bool{stem: true}
		for end := 0; root != ""; {
			i := strings.Index(entries[end:], root)
			if i < 0 {
				return
			}
			start := end + i
			end = start + strings.IndexAny(entries[start:], " :,\n")
			if start > 0 && entries[start-1] > ' ' {
				continue
			}
			word := entries[start:end]
			if _, known := hasStem[word]; !known {
				hasStem[word] = words.Stem(word) == stem
			}
			if hasStem[word] && !yield(useAt(start)) {
				return
			}
		}
	}
}

func useAt(offset int) use {
	entry, phrase := strings.LastIndexByte(entries[:offset], '\n')+1, strings.LastIndexAny(entries[:offset], ":,\n")+1
	if phrase == entry {
		return use{entry, offset, 1}
	}
	length := strings.IndexAny(entries[phrase:], ",\n")
	return use{entry, phrase, strings.Count(entries[phrase:][:length], " ")}
}
