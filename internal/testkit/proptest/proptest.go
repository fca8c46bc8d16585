// Package proptest runs property tests that try the same cases every time.
package proptest

import (
	"flag"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// Check tries property on so many cases from a fixed seed. The flags
// -rapid.seed and -rapid.checks try others. It is not for parallel tests.
func Check(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	settings := map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(cases), "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(settings, given.Name) })
	for name, value := range settings {
		// Unlike flag.Set, this does not count as given for the next test.
		if err := flag.Lookup(name).Value.Set(value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
