package attach

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// One input stands for a task, and for the name of a file.
func FuzzMentions(f *testing.F) {
	for _, text := range []string{"see @a.go:1-2, (@b.go#F's) and me@host", `@"a b.go":3 @c\ d`, "`@a` @語。", "a b/c.go", `"a"b`, "a\"\tb。", `a\`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range slices.Concat(mentions(text)...) {
			if m.name == "" || m.first < 0 || m.last < 0 || utf8.ValidString(text) && !utf8.ValidString(m.name) {
				t.Errorf("it mentions %+v", m)
			}
		}
		if text == "" || len(text) >= maxMention || strings.Contains(text, "\n") {
			return
		}
		word := Mention(text, "")
		if found := mentions("see " + word + " now"); len(found) != 1 || found[0][0].name != text {
			t.Errorf("%s is read as %+v", word, found)
		}
	})
}
