package chunker

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// sample is a source, and the outline that it should give.
type sample struct{ path, src, want string }

func samples(t testing.TB, names ...string) (all []sample) {
	t.Helper()
	for _, name := range names {
		archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		for pair := range slices.Chunk(archive.Files, 2) {
			all = append(all, sample{pair[0].Name, string(pair[0].Data), string(pair[1].Data)})
		}
	}
	return all
}

func outline(f File) string {
	text := f.Language + "\n"
	for _, s := range f.Symbols {
		text += fmt.Sprintf("%s%s %s %d %d %d\n", strings.Repeat("  ", s.Depth), s.Kind, s.Name, s.StartLine, s.Line, s.EndLine)
	}
	return text
}

func TestSymbols(t *testing.T) {
	for _, s := range samples(t, "grammars", "recovery", "idioms", "patterns", "headings") {
		t.Run(s.path, func(t *testing.T) {
			if got := outline(parseChecked(t, s.path, s.src)); got != s.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, s.want)
			}
		})
	}
}

func TestEveryGrammarHasASample(t *testing.T) {
	all := samples(t, "grammars")
	for _, l := range languages {
		if l.syntax != nil && !slices.ContainsFunc(all, func(s sample) bool { return detect(s.path, []byte(s.src)) == l }) {
			t.Errorf("no sample for %s", l.files)
		}
	}
}

func TestFindTakesANameAsAnyLanguageWritesIt(t *testing.T) {
	f := Parse("a.rb", []byte("module Shop\n  class Cart\n    def add\n    end\n  end\nend\n"))
	for name, want := range map[string]int{
		"add": 1, "Cart.add": 1, "Shop::Cart#add": 1, "Cart->add": 1, "(*Cart).add": 1, "Cart<T>::add": 1, `Shop\Cart`: 1,
		"art.add": 0, "Shop.add": 0, "": 0,
	} {
		if got := f.Find(name); len(got) != want {
			t.Errorf("Find(%q) = %v", name, got)
		}
	}
}
