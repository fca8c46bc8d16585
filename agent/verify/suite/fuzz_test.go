package suite

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTestOutput(f *testing.F) {
	for _, output := range []string{
		"=== RUN   TestA\n    a_test.go:3: no\n--- FAIL: TestA (0.01s)\nFAIL\tp/a\t0.1s\nFAIL\tp/b [setup failed]\n",
		"____ test_a ____\nE   assert 1\n==== short ====\nFAILED t.py::test_a - assert\n",
		"---- a::b stdout ----\npanicked at /p/a.rs:1:2\nnot ok 1 - c\n",
		"FAIL a.test.js\n  ● a › b\n  1 failing\n  1) a\n     b:\n  Error: no\n",
	} {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		r := Parse(output, "/p")
		old, fresh := r.Split(Parse(output, "/p"))
		if len(r.Failures) == 0 || len(old)+len(fresh) != len(r.Failures) || slices.ContainsFunc(fresh, func(f Failure) bool { return !f.mute }) {
			t.Errorf("against itself, %+v has the old %+v and the fresh %+v", r.Failures, old, fresh)
		}
		if old, _ := r.Split(Report{}); old != nil || r.Without(nil) != output {
			t.Errorf("against nothing, %+v is old or a line is lost", old)
		}
		rest := strings.Split(output, "\n")
		for line := range strings.Lines(r.Without(r.Failures)) {
			at := slices.Index(rest, strings.TrimSuffix(line, "\n"))
			if at < 0 {
				t.Fatalf("%q is made up, or out of order", line)
			}
			rest = rest[at+1:]
		}
		if short := Failures(output, 100); len(short) > 1500 || utf8.ValidString(output) && !utf8.ValidString(short) {
			t.Errorf("it is trimmed to %q", short)
		}
	})
}
