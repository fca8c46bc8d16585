package markup

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
)

// oddText is made of marks, wide and unsafe characters, and stretches that outgrow what a stream holds.
func oddText() *rapid.Generator[string] {
	bits := []string{"\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "\t", "word", "two words ", "- ", "1. ", "> ", "# ", "---", "[ ] ",
		"\n```go\n", "\n```\n", "`", "*", "**", "__", "~~", "|", "\na|b\n-|-:\n", "[a](http://b.c)", "[a](javascript:b)", "![a](http://b.c/\"d)", "<http://a.b>", "\\",
		"<b>", "<script>", "\"", "/*", "検索", "👩‍💻", "\ufe0f", "e\u0301", "\u0301", "\x1b[2J", "&#27;", "&#10;", "&#9;", "&#x202e;", "\u009b", "\u2066", "\xff", "\x00",
		"\n@@ -1,2 +1,2 @@\n", "\n-a b c", "\n+a b d", "\n--- a/x.go\n+++ b/x.go\n", "\ndiff --git ",
		strings.Repeat("long line ", 110), strings.Repeat("検", 400), strings.Repeat("c | d\n", 20)}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(bits), 0, 40), func(parts []string) string { return strings.Join(parts, "") })
}

var ownStyle = regexp.MustCompile("\x1b\\[[0-9;]*m")

func checkLines(t *rapid.T, lines []string, width int) {
	t.Helper()
	for _, l := range lines {
		text := ownStyle.ReplaceAllString(l, "")
		if ansi.StringWidth(l) > width || !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b\n\r\t\u009b\u202e\u2066") {
			t.Fatalf("%q is unsafe, or wider than %d", l, width)
		}
	}
}

func TestPiecesGiveTheSameLinesAsTheWhole(t *testing.T) {
	proptest.Check(t, 300, func(t *rapid.T) {
		text, width := oddText().Draw(t, "text"), rapid.IntRange(1, 200).Draw(t, "width")
		s := colors.Stream(width)
		var got []string
		for rest := text; rest != ""; {
			n := min(rapid.IntRange(1, 300).Draw(t, "piece"), len(rest))
			got, rest = append(got, s.Write(rest[:n])...), rest[n:]
			checkLines(t, s.Tail(), width)
		}
		got = append(got, s.Close()...)
		if want := colors.Markdown(text, width); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
		checkLines(t, got, width)
	})
}

func TestEveryLineIsSafeAndFits(t *testing.T) {
	proptest.Check(t, 300, func(t *rapid.T) {
		text, width := oddText().Draw(t, "text"), rapid.IntRange(1, 200).Draw(t, "width")
		checkLines(t, slices.Concat(colors.Wrap(text, width), colors.Code(text, "go", 1, width), colors.Diff(text, width),
			colors.Table([]string{text}, [][]string{{"a", text}, nil}, width)), width)
	})
}

// The guard in finish would hide a line that is too long, by cutting it.
func TestFittingLosesNothing(t *testing.T) {
	words := regexp.MustCompile(`検|Q`)
	proptest.Check(t, 300, func(t *rapid.T) {
		text, width := strings.ReplaceAll(oddText().Draw(t, "text"), "o", "Q"), rapid.IntRange(8, 200).Draw(t, "width")
		text = strings.NewReplacer("`", "", "~", "", "|", "").Replace(text) // a fence's label may be dropped, and a table's head repeated
		want := len(words.FindAllString(text, -1))
		for name, lines := range map[string][]string{"Markdown": plain.Markdown(text, width), "Wrap": plain.Wrap(text, width),
			"Code": plain.Code(text, "go", 1, width), "Table": plain.Table(nil, [][]string{{text, "a"}}, width)} {
			if got := len(words.FindAllString(strings.Join(lines, ""), -1)); got != want {
				t.Fatalf("%s shows %d of %d letters", name, got, want)
			}
		}
	})
}

func longReplies(lines int) map[string]string {
	const sentence = "The **client** tries `Upload` again when the server is busy."
	return map[string]string{
		"prose":     strings.Repeat(sentence+"\n\n", lines),
		"fence":     "```go\n" + strings.Repeat("func f(a int) error {\n\t// why\n\treturn g(a, \"b\")\n}\n", lines/4),
		"list":      strings.Repeat("- "+sentence+"\n", lines),
		"table":     "a|b\n-|-\n" + strings.Repeat("1|"+sentence+"\n", lines),
		"paragraph": strings.Repeat(sentence+"\n", lines),
		"line":      strings.Repeat(sentence+" ", lines),
	}
}

func TestLittleOfALongReplyIsHeldBack(t *testing.T) {
	for name, text := range longReplies(400) {
		s := plain.Stream(80)
		if done, held := s.Write(text), s.Close(); len(held) > 30 || len(done) < 250 {
			t.Errorf("%s: %d lines were final, and %d held back", name, len(done), len(held))
		}
	}
}

// Pieces are 16 bytes long, and a frame is drawn after every 16 of them.
func BenchmarkStream(b *testing.B) {
	for _, lines := range []int{500, 5000} {
		for name, text := range longReplies(lines) {
			b.Run(fmt.Sprint(name, "/", lines), func(b *testing.B) {
				for b.Loop() {
					s := colors.Stream(100)
					for at := 0; at < len(text); at += 16 {
						if s.Write(text[at:min(at+16, len(text))]); at%256 == 0 {
							s.Tail()
						}
					}
					s.Close()
				}
			})
		}
	}
}
