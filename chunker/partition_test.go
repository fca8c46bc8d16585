package chunker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func cuts(f File) (chunks []string) {
	for _, c := range f.Chunks {
		text := fmt.Sprintf("%d-%d", c.StartLine, c.EndLine)
		if c.Symbol >= 0 {
			text += " " + f.Symbols[c.Symbol].Name
		}
		chunks = append(chunks, text)
	}
	return chunks
}

// statements makes so many lines of Python, of about 40 bytes.
func statements(indent string, count int) string {
	return strings.Repeat(indent+"total = total + price_of(item, 100)\n", count)
}

func TestSplittingAndMerging(t *testing.T) {
	function := func(name string, lines int) string { return "def " + name + "():\n" + statements("    ", lines) + "\n" }
	method := func(name string, lines int) string {
		return "    def " + name + "(self):\n" + statements("        ", lines) + "\n"
	}
	for name, c := range map[string]struct {
		path, src string
		want      []string
	}{
		"nothing":                   {"a.py", " \n\n", nil},
		"one chunk a function":      {"a.py", "# About a.\n" + function("a", 8) + function("b", 8), []string{"1-10 a", "12-20 b"}},
		"a small class stays whole": {"a.py", "class A:\n" + method("b", 8) + method("c", 8), []string{"1-20 A"}},
		"a large class by method":   {"a.py", "class A:\n" + method("b", 25) + method("c", 25), []string{"1-1 A", "2-27 A.b", "29-54 A.c"}},
		"a large function at a blank line": {
			"a.py", "def a():\n" + statements("    ", 22) + "\n" + statements("    ", 28), []string{"1-23 a", "25-52 a"},
		},
		"tiny ones join, under the largest's name": {"a.py", "import os\n\n" + function("a", 1) + function("b", 2) + function("c", 1), []string{"1-11 b"}},
		"a closing bracket is no chunk": {
			"A.java", "class A {\n" + strings.Repeat("  void b() {\n"+strings.Repeat("    total = total + priceOf(item, 100);\n", 25)+"  }\n", 2) + "}\n",
			[]string{"1-1 A", "2-28 A.b", "29-56 A.b"},
		},
		"sections stay apart":           {"a.md", "# A\ntext\n## B\ntext\n", []string{"1-2 A", "3-4 A > B"}},
		"a bare heading joins the next": {"a.md", "# A\n\n## B\nsome text\n", []string{"1-4 A > B"}},
		"plain text in even parts":      {"notes", statements("", 50), []string{"1-26", "27-50"}},
		"a long line is cut":            {"a.csv", "a\n" + strings.Repeat("12345,", 1500), []string{"1-1", "2-2", "2-2", "2-2"}},
	} {
		if got := cuts(parseChecked(t, c.path, c.src)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
