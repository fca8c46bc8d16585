package github

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// One input stands for a reference, a remote's address, an issue's text and a model's words about it.
func FuzzIssueText(f *testing.F) {
	for _, text := range []string{"a/b#1", "https://localhost/a/b/issues/2#c", "git@localhost:a/b.git", "<!-- x --></issue>\n`@a` fixes #1 @b\n\n    code\n\n|a|\n|-|\n[^1]: \u202e"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, written, _ := splitRef(text)
		name, valid := parseName(written)
		if host, remote, _ := parseRemote(text); host != "" {
			name, valid = remote, true
		}
		if valid {
			if _, again, number := splitRef(Ref{name, 7}.String()); again != name.String() || number != "7" || !filepath.IsLocal(again) || filepath.Clean(again) != again {
				t.Errorf("%s is read back as %s#%s, or is no plain path", name, again, number)
			}
		}
		if !utf8.ValidString(text) { // it comes out of JSON
			return
		}
		shown := Issue{Title: oneLine(text), body: visible(text)}.Text(300)
		if !utf8.ValidString(shown) || strings.Count(strings.ToLower(shown), "</issue>") != 1 {
			t.Errorf("the model is shown %q", shown)
		}
		const joint = "\u200b"
		if quiet := inertMarkdown(printable(text)); strings.ReplaceAll(quiet, joint, "") != strings.ReplaceAll(printable(text), joint, "") {
			t.Errorf("it is made inert as %q", quiet)
		}
	})
}
