package chunker

import (
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestHostileSourcesInEveryGrammar(t *testing.T) {
	for _, s := range samples(t, "grammars") {
		for _, src := range []string{
			"<<<<<<< ours\n" + s.src + "=======\n" + s.src[:len(s.src)/2] + "\n>>>>>>> theirs\n",
			s.src + "x = " + strings.Repeat("(", 10_000) + "1" + strings.Repeat(")", 10_000),
			s.src + "x = " + strings.Repeat("a<", 10_000),
			s.src + "x = [" + strings.Repeat("'語', ", 130_000) + "]",
		} {
			parseChecked(t, s.path, src)
		}
	}
}

func TestDefinitionsSurviveTheirSurroundings(t *testing.T) {
	longWord := strings.Repeat("A", 300)
	for name, c := range map[string]struct{ path, src string }{
		"a syntax error":          {"a.py", "def broken(:\n    pass\n\ndef kept():\n    pass\n"},
		"an unclosed brace":       {"a.go", "package a\nfunc kept() {}\nfunc broken() {\n"},
		"merge markers":           {"a.js", "<<<<<<< ours\nlet a = 1;\n=======\nlet a = 2;\n>>>>>>> theirs\n\nfunction kept() {}\n"},
		"a 900 KB line":           {"a.py", "x = [" + strings.Repeat("1234, ", 150_000) + "]\ndef kept():\n    pass\n"},
		"20,000 lines":            {"a.c", "void kept(void) {\n" + strings.Repeat("  step();\n", 20_000) + "}\n"},
		"too large to parse":      {"a.rs", strings.Repeat("// a line of comment\n", 60_000) + "\nfn kept() {}\n"},
		"nested Kotlin templates": {"a.kt", "fun kept() {}\nval a = " + strings.Repeat(`"${`, 5000)},
		"a long Ruby heredoc":     {"a.rb", "def kept\nend\nputs <<" + longWord + "\n"},
		"a quoted Ruby heredoc":   {"a.rb", "def kept\nend\nputs <<'" + strings.Repeat("a\n", 150) + "'\n"},
		"many Ruby heredocs":      {"a.rb", "def kept\nend\nputs " + strings.Repeat("<<ABCDEFG, ", 200) + "\n"},
		"a long Bash heredoc":     {"a.sh", "kept() { :; }\ncat <<" + strings.Repeat("A", 1015) + "\n"},
	} {
		if f := parseChecked(t, c.path, c.src); len(f.Find("kept")) != 1 {
			t.Errorf("%s: got %.200v", name, f.Symbols)
		}
	}
}

func TestOrdinaryHeredocsStayText(t *testing.T) {
	for path, src := range map[string]string{
		"a.rb": strings.Repeat("list << run(<<~'TEXT', '<<')\ndef quoted; end\n  TEXT\n", 500) + "def kept; end\n",
		"a.sh": strings.Repeat("cat <<- \"END\" >out\nquoted() { :; }\n\tEND\nread a <<< \"$b\"\n", 500) + "kept() { :; }\n",
	} {
		if f := parseChecked(t, path, src); len(f.Symbols) != 1 || f.Symbols[0].Name != "kept" {
			t.Errorf("%s: %d symbols", path, len(f.Symbols))
		}
	}
}

// Each of these might take quadratic time in a lexer that guesses or a skimmer that looks back.
func TestRepetitionsAreSkimmedInLinearTime(t *testing.T) {
	testenv.Slow(t, "skims 28 MB")
	for _, ending := range strings.Fields("py tsx rs cpp cs kt scala php rb dart sql vue ipynb") {
		for _, unit := range []string{"<a>{", "a<", "f(a) ", "it (\n", "a<<B\n", "#if A\n{\n#else\n", "create proc a begin\n", "m!{", "x = /[", "a, ", "`${"} {
			src := []byte(strings.Repeat(unit, 200_000/len(unit)))
			l, began := detect("a."+ending, nil), time.Now()
			CodeOf("a."+ending, src)
			if l.skim != nil {
				l.skim(newSkimmer(l, newLines(src)))
			}
			if took := time.Since(began); took > 2*time.Second {
				t.Errorf("%q in .%s took %v", unit, ending, took)
			}
		}
	}
}
