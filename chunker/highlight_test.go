package chunker

import (
	"strings"
	"testing"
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
		for _, part := range Highlight(c.language, []byte(c.src+"\n"))[:len(c.src)] {
			got = append(got, letters[part])
		}
		if string(got) != c.want {
			t.Errorf("%s:\n     %s\ngot  %s\nwant %s", c.language, c.src, got, c.want)
		}
	}
}

func TestHighlightSurvivesWhatTroublesScanners(t *testing.T) {
	for _, l := range languages {
		for _, unit := range []string{`"${`, "<<A ", "a<", "(", "\"\\", "--[[\x00", "検'"} {
			src := []byte(strings.Repeat(unit, 1100))
			if got := Highlight(l.name, src); len(got) != len(src) {
				t.Errorf("%s, %q: %d parts for %d bytes", l.name, unit, len(got), len(src))
			}
		}
	}
}
