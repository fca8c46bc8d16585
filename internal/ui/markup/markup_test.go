package markup

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

var (
	plain  = &Theme{}
	colors = NewTheme(true, colorprofile.TrueColor)
)

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func wantLines(t *testing.T, got []string, want string) {
	t.Helper()
	if text := strings.Join(got, "\n"); text != want {
		t.Errorf("got\n%s\nwant\n%s", text, want)
	}
}

func TestMarkdown(t *testing.T) {
	const edge = "────────────────────────"
	for text, want := range map[string]string{
		"# One #\nTwo\n---\nthree\r\nfour":           "# One\n\n## Two\n\nthree\nfour",
		"1. a\n1. b\n  - c\n    - d\n  - e\n- [x] f": "1. a\n2. b\n   ◦ c\n     ▪ d\n   ◦ e\n[✓] f",
		"- one two three four five six\nlazy":        "• one two three four\n  five six\n  lazy",
		"steps\n2. a\n\nin\n1999. b\n--":             "steps\n2. a\n\nin\n1999. b\n--",
		"> a\n> - b\n\n***":                          "│ a\n│ • b\n\n" + edge,
		"[a](http://b.c) ![d](e)":                    "a (http://b.c) image: d\n(e)",
		"List<int> <std::io>\n<div>\n__init__.py":    "List<int> <std::io>\n<div>\n__init__.py",
		"&#27;[2J \u202e&#x200f;":                    `\x1b[2J \u202e\u200f`,
		"````\n```\n\ta\n````\n    b\n\n    c":       edge + "\n```\n    a\n" + edge + "\n\n" + edge + "\nb\n\nc\n" + edge,
		"x\na|b\n-|-:\n`c|d`|検索\ne|f|g":              "x\n\na          b\n━━━━━  ━━━━━\n`c|d`   検索\ne      f | g",
		"日本語のテキストは空白が、ない":                            "日本語のテキストは空白\nが、ない",
	} {
		t.Run(text, func(t *testing.T) { wantLines(t, plain.Markdown(text, 24), want) })
	}
}

func TestWrap(t *testing.T) {
	wantLines(t, plain.Wrap("  a b\tc\n\nabcdefghij\n👩‍💻👩‍💻👩‍💻👩‍💻e\u0301", 7), "  a b\nc\n\nabcdefg\nhij\n👩‍💻👩‍💻👩‍💻\n👩‍💻e\u0301")
}

func TestTable(t *testing.T) {
	columns, rows := []string{"Name", "Size"}, [][]string{{"one two three", "5"}, {"four", "1,200"}}
	wantLines(t, plain.Table(columns, rows, 200), "Name            Size\n━━━━━━━━━━━━━  ━━━━━\none two three      5\nfour           1,200")
	wantLines(t, plain.Table(columns, rows, 14), "Name      Size\n━━━━━━━  ━━━━━\none two      5\nthree\n───────  ─────\nfour     1,200")
	wantLines(t, plain.Table(columns, rows, 11), "Name: one\n  two three\nSize: 5\n───────────\nName: four\nSize: 1,200")
}

func TestCode(t *testing.T) {
	wantLines(t, plain.Code("a\n\tcall(one, two, three)\n", "go", 9, 26), " 9  a\n10      call(one, two, \n          three)")
}

func TestAStrayVariationSelectorCutsNothingOff(t *testing.T) {
	wantLines(t, plain.Code("\ufe0fabcdef", "", 1, 9), "1  \ufe0fabcde\n   f")
}

func TestDiff(t *testing.T) {
	diff := sample(t, "change.diff")
	wantLines(t, plain.Diff(diff, 200), `client.go  +3 -2
  8   func (c *Client) Upload(data []byte) error {
  9 -     return c.send(data, "once") // no retry
  9 +     const tries = 3
 10 +     return c.sendAgain(data, "often", tries) // no retry, unless the server is busy
 11   }
 12   
  ⋮
120 - var name = "検索"
121 + var name = "検査"
No newline at end of file

q.sql  +1 -1
1 - -- old comment
1 + ++ odd line
2   SELECT 1;

logo.png
Binary files a/logo.png and b/logo.png differ`)
	got := colors.Diff(diff, 200)
	for _, want := range []string{colors.addedWord.Render("sendAgain"), colors.removedWord.Render("索"), colors.keyword.With(colors.added).Render("const")} {
		if !strings.Contains(strings.Join(got, "\n"), want) {
			t.Errorf("it lacks %q", want)
		}
	}
	if !slices.Equal(got, colors.Diff(strings.ReplaceAll(diff, "\n", "\r\n"), 200)) {
		t.Error("it differs when saved with CRLF")
	}
	wantLines(t, plain.Diff("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\r\n+b\r\n", 20), "1 - a\n1 + b")
	wantLines(t, plain.Diff("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\r\n+a\n", 20), "1 - a\\x0d\n1 + a")
}

func TestADiffThatDoesNotParseLosesNoLine(t *testing.T) {
	wantLines(t, plain.Diff("@@ -1 +1,9 @@\n-a\n+[secret]\n b\n", 20), "@@ -1 +1,9 @@\n  - a\n  + [secret]\n    b")
}

func TestALongLineWrapsAsIfItCameWhole(t *testing.T) {
	text := strings.Repeat("some **bold words** and `a b` more ", 300)
	want := plain.Wrap(strings.ReplaceAll(text, "**", ""), 50)
	wantLines(t, plain.Markdown(text, 50), strings.Join(want, "\n"))
}

func TestALongLineThatEndsAsATablesHeadLosesNoWord(t *testing.T) {
	lines := plain.Markdown(strings.Repeat("Q w ", 300)+"a|b\n-|-\n", 70)
	if got := strings.Count(strings.Join(lines, ""), "Q"); got != 300 {
		t.Errorf("it shows %d words of 300", got)
	}
}

func TestALongStringKeepsItsColourAcrossParts(t *testing.T) {
	lines := colors.Markdown("```py\nx = '''\n"+strings.Repeat("if a\n", 100)+"'''\nif b: pass\n```", 40)
	if n := strings.Count(strings.Join(lines, "\n"), colors.text.Render("if a")); n != 100 || !strings.HasPrefix(lines[103], colors.keyword.Render("if")) {
		t.Errorf("%d lines are a string, and then comes %q", n, lines[103])
	}
}

func TestALongTableWidensUnderANewHead(t *testing.T) {
	lines := plain.Markdown("|n|\n|-|\n"+strings.Repeat("|1|\n", 40)+"|1000|", 40)
	if got := strings.Join(lines, "\n"); strings.Count(got, "n\n━") != 2 || !strings.HasSuffix(got, "\n1000") {
		t.Errorf("got\n%s", got)
	}
}

func TestDeepNestingIsBounded(t *testing.T) {
	for _, mark := range []string{"> ", "- ", "1. ", "[", "*a ", "[a](", "`", "~~a ", "\u0301", "|"} {
		text := strings.Repeat(mark, 20_000) + "zq"
		got := ansi.Strip(strings.Join(colors.Markdown(text, 60), ""))
		if page := HTML(text); !strings.Contains(got, "zq") || len(got) > 3*len(text) || strings.Count(page, "<li")+strings.Count(page, "<block") > maxNesting {
			t.Errorf("%q gave %d bytes, and a page of %d", mark, len(got), len(page))
		}
	}
}

func ExampleStream() {
	s := new(Theme).Stream(40)
	fmt.Println(s.Write("- one\n- tw"), s.Tail())
	fmt.Println(s.Write("o\n"), s.Close())
	// Output:
	// [] [• one • tw]
	// [• one] [• two]
}
