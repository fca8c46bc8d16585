package markup

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/colorprofile"

	"github.com/lode/lode/internal/term"
)

// One input stands for Markdown, a diff, and any text for a terminal.
func FuzzRender(f *testing.F) {
	for _, text := range []string{
		"# H\n> 1. **a** _b_ `c` [d](http://localhost)\n>    - [x] 語\n\n|a|b|\n|-|:-:|\n|1|2|\n",
		"~~~sh\necho \x1b[31m\r\n~~~\n<script>&#27;\u202e [a](javascript:b) \xff",
		"--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n a\n-b c\n+b d\n\\ No newline\n",
	} {
		f.Add(text, uint8(3), uint8(30))
	}
	theme := NewTheme(true, colorprofile.ANSI256)
	colours := regexp.MustCompile(`\x1b\[[0-9;]*m`)
	ownTags := regexp.MustCompile(`</?(div|p|h[1-6]|hr|br|pre|code|span|em|strong|del|[uo]l|li|blockquote|table|thead|tbody|t[rhd]|input|a)( (class|value|type|aria-label|title|target|rel|tabindex|data-\w+)="[^"<]*"| href="(?i:https?|mailto):[^"<]*"| disabled| checked)*>`)
	isInert := func(line string) bool {
		return utf8.ValidString(line) && !strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' || r == '\u202e' })
	}
	f.Fuzz(func(t *testing.T, text string, step, width uint8) {
		if line := term.CleanLine(text); !isInert(line) || term.CleanLine(line) != line {
			t.Errorf("it is cleaned to %q", line)
		}
		whole, stream := theme.Markdown(text, int(width)), theme.Stream(int(width))
		var streamed []string
		for piece := range slices.Chunk([]byte(text), int(step)+1) {
			streamed = append(streamed, stream.Write(string(piece))...)
		}
		tail := stream.Tail()
		if streamed = append(streamed, stream.Close()...); !slices.Equal(streamed, whole) {
			t.Errorf("whole it is %q, and in pieces %q", whole, streamed)
		}
		for _, line := range slices.Concat(whole, tail, theme.NamedDiff(text, int(width))) {
			if !isInert(colours.ReplaceAllString(line, "")) {
				t.Errorf("a terminal would obey %q", line)
			}
		}
		if page := HTML(text); strings.Contains(ownTags.ReplaceAllString(page, ""), "<") {
			t.Errorf("a foreign tag is in %q", page)
		}
	})
}
