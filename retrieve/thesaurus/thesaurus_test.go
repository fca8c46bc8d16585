package thesaurus

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/internal/text/words"
)

func TestEveryEntryIsWellFormed(t *testing.T) {
	entry := regexp.MustCompile(`^\w+( \w+)*: \w+( \w+)*(, \w+( \w+)*)*\n$`)
	lines := slices.Collect(strings.Lines(entries))
	for i, line := range lines {
		if !entry.MatchString(line) || line != strings.ToLower(line) {
			t.Errorf("line %d is not `term term: phrase, phrase`: %q", i+1, line)
		}
	}
	if !slices.IsSorted(lines) {
		t.Error("the lines are not sorted")
	}
}

func TestADescriptionLeadsToItsTerm(t *testing.T) {
	for description, want := range map[string]string{
		"give up waiting":         "timeout",
		"hiding secrets from log": "redact",
		"one thread at time":      "mutex",
		"ctrl c":                  "sigint",
	} {
		stems := strings.Fields(description)
		for i, word := range stems {
			stems[i] = words.Stem(word)
		}
		related := Related(stems, 10)
		if !slices.ContainsFunc(related, func(r Term) bool { return r.Stem == words.Stem(want) }) {
			t.Errorf("%q: no %s in %v", description, want, related)
		}
		if slices.ContainsFunc(related, func(r Term) bool { return slices.Contains(stems, r.Stem) }) {
			t.Errorf("%q is related to itself: %v", description, related)
		}
	}
}

func TestOnlyWholeWordsCount(t *testing.T) {
	for word, want := range map[string]bool{"copies": true, "timeout": true, "imeout": false, "timeo": false, "ü": false, "a:b": false, "": false} {
		if got := Has(words.Stem(word)); got != want {
			t.Errorf("Has(%q) = %t", word, got)
		}
	}
}

func BenchmarkRelated(b *testing.B) {
	for b.Loop() {
		Related([]string{"keep", "connect", "aliv", "across", "sever", "call"}, 80)
	}
}
