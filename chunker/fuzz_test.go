package chunker

import "testing"

func FuzzParse(f *testing.F) {
	for _, s := range samples(f, "grammars", "recovery", "idioms", "patterns", "headings") {
		f.Add(s.path, s.src)
	}
	f.Fuzz(func(t *testing.T, path, text string) {
		parseChecked(t, path, text)
	})
}
