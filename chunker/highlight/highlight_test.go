package highlight

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lode/lode/chunker"
)

func TestHighlight(t *testing.T) {
	const letters = ".kcsnftv" // by Syntax
	for _, c := range []struct{ language, src, want string }{
		{"golang",
			`func F(a T) { g("b", 1) } // c`,
			`kkkk.f...t....f.sss..n....cccc`},
		{"a/b.go",
			`} else { return /* if x`,
			`..kkkk...kkkkkk.ccccccc`},
		{"python3",
			`f"a{b}" if c else None`,
			`sss...s.kk...kkkk.nnnn`},
		{"js",
			`x = /'/.source`,
			`....sss.......`},
		{"console",
			`ls -l "$A" # b`,
			`ff....s.vs.ccc`},
		{"SQL",
			`SELECT 'a' -- b`,
			`kkkkkk.sss.cccc`},
		{"yml",
			`a-b: don't # c`,
			`vvv........ccc`},
		{"json",
			`{"a": ["b", 1]}`,
			`.vvv...sss..n..`},
		{"php",
			`echo "a";`,
			`kkkk.sss.`},
		{"unknown",
			`if "a"`,
			`......`},
	} {
		var got []byte
		for _, part := range Code(c.language, []byte(c.src+"\n"))[:len(c.src)] {
			got = append(got, letters[part])
		}
		if string(got) != c.want {
			t.Errorf("%s:\n     %s\ngot  %s\nwant %s", c.language, c.src, got, c.want)
		}
	}
}

func TestHighlightSurvivesWhatTroublesScanners(t *testing.T) {
	for _, name := range chunker.Languages() {
		for _, unit := range []string{`"${`, "<<A ", "a<", "(", "\"\\", "--[[\x00", "検'"} {
			src := []byte(strings.Repeat(unit, 1100))
			if got := Code(name, src); len(got) != len(src) {
				t.Errorf("%s, %q: %d parts for %d bytes", name, unit, len(got), len(src))
			}
		}
	}
}

func FuzzCode(f *testing.F) {
	for _, name := range []string{"grammars", "patterns", "headings"} {
		samples, err := txtar.ParseFile("../testdata/" + name + ".txtar")
		if err != nil {
			f.Fatal(err)
		}
		for _, sample := range samples.Files {
			f.Add(sample.Name, string(sample.Data))
		}
	}
	f.Fuzz(func(t *testing.T, path, text string) {
		src := []byte(text)
		if parts := Code(path, src); len(parts) != len(src) || string(src) != text {
			t.Errorf("%d bytes get %d colours, or were changed", len(src), len(parts))
		}
	})
}
