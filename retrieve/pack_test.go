package retrieve_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
)

// lines is a part of an imagined file, each of whose lines tells its place.
func lines(path string, first, last int) retrieve.Result {
	var text []string
	for n := first; n <= last; n++ {
		text = append(text, fmt.Sprintf("%s line %d", strings.TrimSpace(path), n))
	}
	return retrieve.Result{Path: path, StartLine: first, EndLine: last, Symbol: fmt.Sprint("At", first), Score: 0.5, Text: strings.Join(text, "\n")}
}

func TestPack(t *testing.T) {
	for name, c := range map[string]struct {
		results []retrieve.Result
		opts    retrieve.PackOptions
		want    string
	}{
		"overlaps are merged, and the best file comes first": {
			[]retrieve.Result{lines("b", 2, 3), lines("a", 1, 1), lines("b", 9, 9), lines("b", 1, 2), lines("b", 4, 4)}, retrieve.PackOptions{Tokens: 500},
			"## b:1-4 At1\n1\tb line 1\n2\tb line 2\n3\tb line 3\n4\tb line 4\n## b:9-9 At9\n9\tb line 9\n## a:1-1 At1\n1\ta line 1\n",
		},
		"what does not fit gets a line": {
			[]retrieve.Result{lines("a", 1, 1), lines("b", 1, 90)}, retrieve.PackOptions{Tokens: 100},
			"## a:1-1 At1\n1\ta line 1\nAlso relevant:\n- b:1-90 At1\n",
		},
		"what was seen is referred to, unless a line has changed": {
			[]retrieve.Result{lines("a", 1, 2), lines("a", 5, 6)},
			retrieve.PackOptions{Tokens: 500, Seen: func(path string, line int, text string) bool { return line < 6 && text == lines(path, line, line).Text }},
			"## a:5-6 At5\n5\ta line 5\n6\ta line 6\nShown earlier, unchanged:\n- a:1-2 At1\n",
		},
		"a path cannot break its line": {
			[]retrieve.Result{lines("a\n", 1, 1)}, retrieve.PackOptions{Tokens: 100}, "## \"a\\n\":1-1 At1\n1\ta line 1\n",
		},
	} {
		if got := retrieve.NewPack(c.results, c.opts).Text; got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestTheBestResultIsCutRatherThanLeftOut(t *testing.T) {
	pack := retrieve.NewPack([]retrieve.Result{lines("a", 1, 90)}, retrieve.PackOptions{Tokens: 100})
	if len(pack.Spans) != 1 || pack.Spans[0].StartLine != 1 || pack.Spans[0].EndLine >= 90 {
		t.Errorf("got %+v", pack)
	}
}

func TestAnyPackKeepsItsBudgetAndItsLineNumbers(t *testing.T) {
	result := rapid.Custom(func(t *rapid.T) retrieve.Result {
		first := rapid.IntRange(1, 120).Draw(t, "first")
		return lines(rapid.SampledFrom([]string{"a.go", "b.go", "配置/读取.py"}).Draw(t, "path"), first, first+rapid.IntRange(0, 40).Draw(t, "more"))
	})
	proptest.Check(t, 500, func(t *rapid.T) {
		seenUpTo := rapid.IntRange(0, 60).Draw(t, "seen")
		opts := retrieve.PackOptions{Tokens: rapid.IntRange(0, 3000).Draw(t, "tokens"), Seen: func(_ string, line int, _ string) bool { return line <= seenUpTo }}
		pack := retrieve.NewPack(rapid.SliceOfN(result, 0, 30).Draw(t, "results"), opts)
		if pack.Tokens > opts.Tokens || pack.Tokens != textsize.EstimateTokens(pack.Text) {
			t.Fatalf("%d tokens of %d", pack.Tokens, opts.Tokens)
		}
		for _, s := range pack.Spans {
			want := lines(s.Path, s.StartLine, s.EndLine).Text
			if s.Text != want {
				t.Fatalf("got %+v", s)
			}
			for line := range strings.Lines(retrieve.NumberLines(want, s.StartLine)) {
				if count := strings.Count(pack.Text, "\n"+line); count != 1 {
					t.Fatalf("%q is shown %d times", line, count)
				}
			}
		}
	})
}

func TestAPackJoinsNeighboursAndKeepsEachPartOfALongLine(t *testing.T) {
	function := "def %s():\n" + strings.Repeat("    otter = swim(otter)\n", 20)
	s := newSearcher(t, nil, map[string]string{
		"near.py":  fmt.Sprintf(function+"\n\n"+function, "first", "second"),
		"long.txt": "walrus " + strings.Repeat("filler ", 1500) + "badger\n",
	})
	pack := func(query string) retrieve.Pack {
		results, err := s.Search(t.Context(), retrieve.PackRequest(query))
		if err != nil {
			t.Fatal(err)
		}
		return retrieve.NewPack(results, retrieve.PackOptions{Tokens: 80_000})
	}
	if p := pack("otter"); len(p.Spans) != 1 || !strings.Contains(p.Text, "22\t\n23\t\n24\tdef second") {
		t.Errorf("got %s", p.Text)
	}
	if p := pack("walrus badger"); !strings.Contains(p.Text, "walrus") || !strings.Contains(p.Text, "badger") {
		t.Errorf("got %.200s", p.Text)
	}
}
