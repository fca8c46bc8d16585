// Package secret finds keys, tokens and passwords in text, and knows the names of the files that hold them.
//
// A [Masker] is for code and output that a model has to work with, and so takes only what is surely a secret.
// A [Finder] is for logs and prose, where taking too much costs little.
package secret

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// Mask stands in for a secret.
const Mask = "[redacted]"

// minValue is the length below which a variable's value would match ordinary words.
const minValue = 6

// Match is a secret at text[Start:End].
type Match struct {
	Start, End int
	Kind       string // such as "a private key"; it holds nothing of the secret
}

// Finder finds secrets. The zero value goes by shape alone.
type Finder struct {
	values map[string]string // by the variable's name
	keys   []string
}

// NewFinder also finds the present values of the given environment variables,
// and of any other that is named like a secret.
func NewFinder(variables ...string) Finder {
	f := Finder{values: map[string]string{}}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		value = strings.TrimSpace(value)
		if len(value) >= minValue && (slices.Contains(variables, name) || patterns().variable.MatchString(name) && !isPlaceholder(value)) {
			f.values[name] = value
		}
	}
	return f
}

// With returns a finder that also finds these keys.
func (f Finder) With(keys ...string) Finder {
	f.keys = slices.DeleteFunc(slices.Concat(f.keys, keys), func(key string) bool { return len(key) < minValue })
	return f
}

// Find lists the secrets in text, in order. Those that overlap are one.
func (f Finder) Find(text string) []Match {
	found := slices.Concat(f.findValues(text), findShapes(text), findNamed(text), findRandom(text))
	slices.SortStableFunc(found, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Match
	for _, m := range found {
		if last := len(merged) - 1; last >= 0 && m.Start < merged[last].End {
			merged[last].End = max(merged[last].End, m.End)
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}

// Redact puts [Mask] in place of each secret.
func (f Finder) Redact(text string) string {
	var out strings.Builder
	done := 0
	for _, m := range f.Find(text) {
		out.WriteString(text[done:m.Start] + Mask)
		done = m.End
	}
	return out.String() + text[done:]
}

func (f Finder) findValues(text string) (found []Match) {
	for name, value := range f.values {
		found = append(found, findAll(text, value, "the value of "+name)...)
	}
	for _, key := range f.keys {
		found = append(found, findAll(text, key, "a key")...)
	}
	return found
}

func findAll(text, value, kind string) (found []Match) {
	for from := 0; ; from++ {
		at := strings.Index(text[from:], value)
		if at < 0 {
			return found
		}
		from += at
		found = append(found, Match{from, from + len(value), kind})
	}
}
