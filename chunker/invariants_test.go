package chunker

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
)

func parseChecked(t rapid.TB, path, text string) File {
	t.Helper()
	src := []byte(text)
	f := Parse(path, src)
	if string(src) != text {
		t.Fatalf("%s: Parse changed its input", path)
	}
	for _, check := range []func(File, []byte) error{checkChunks, checkSymbols} {
		if err := check(f, src); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
	}
	return f
}

func checkChunks(f File, src []byte) error {
	at, line := 0, 1
	for _, c := range f.Chunks {
		if c.Start < at || c.End <= c.Start || c.End > len(src) || c.End-c.Start > maxLineBytes {
			return fmt.Errorf("%+v is empty, too large or out of order", c)
		}
		gap, text := src[at:c.Start], src[c.Start:c.End]
		line += bytes.Count(gap, []byte("\n"))
		switch {
		case len(bytes.TrimSpace(gap)) > 0:
			return fmt.Errorf("%q is lost", gap)
		case c.StartLine != line || c.EndLine != line+bytes.Count(text[:len(text)-1], []byte("\n")):
			return fmt.Errorf("%+v has the wrong line numbers", c)
		case !utf8.Valid(text) && utf8.Valid(src):
			return fmt.Errorf("%+v cuts a character", c)
		case c.Symbol < -1 || c.Symbol >= len(f.Symbols):
			return fmt.Errorf("%+v names no symbol", c)
		}
		at, line = c.End, line+bytes.Count(text, []byte("\n"))
	}
	if len(bytes.TrimSpace(src[at:])) > 0 {
		return fmt.Errorf("%q is lost", src[at:])
	}
	return nil
}

func checkSymbols(f File, src []byte) error {
	lines := newLines(src).count()
	for _, s := range f.Symbols {
		if s.StartLine < 1 || s.StartLine > s.Line || s.Line > s.EndLine || s.EndLine > lines {
			return fmt.Errorf("%+v has impossible lines", s)
		}
		if s.Name == "" || !utf8.ValidString(s.Name) && utf8.Valid(src) {
			return fmt.Errorf("%+v has no proper name", s)
		}
	}
	return nil
}

// pathOf returns a path that is taken for l.
func pathOf(l *language) string {
	key, _, _ := strings.Cut(l.files, " ")
	return "a" + key
}

func TestAnyBytesInAnyLanguage(t *testing.T) {
	var lines []string
	for _, s := range samples(t, "grammars", "recovery", "idioms", "patterns", "headings") {
		lines = append(lines, strings.SplitAfter(s.src, "\n")...)
	}
	piece := rapid.OneOf(
		rapid.SampledFrom(lines), rapid.String(),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
		rapid.SampledFrom([]string{"\n", "\r", "\x00", "\u00a0\n", "{", "}", "\"", "/*", "*/", strings.Repeat("語", 1500)}),
	)
	proptest.Check(t, 1500, func(t *rapid.T) {
		path := pathOf(rapid.SampledFrom(languages).Draw(t, "language"))
		parseChecked(t, path, strings.Join(rapid.SliceOfN(piece, 0, 40).Draw(t, "pieces"), ""))
	})
}

func TestAnyDamageToASource(t *testing.T) {
	all := samples(t, "grammars", "recovery", "idioms", "patterns", "headings")
	proptest.Check(t, 1500, func(t *rapid.T) {
		s := all[rapid.IntRange(0, len(all)-1).Draw(t, "sample")]
		for range rapid.IntRange(1, 5).Draw(t, "edits") {
			start := rapid.IntRange(0, len(s.src)).Draw(t, "start")
			end := min(start+rapid.IntRange(0, 30).Draw(t, "length"), len(s.src))
			s.src = s.src[:start] + rapid.SampledFrom([]string{"", "\n", " ", "é", "{", "}", "(", "'", "\xff"}).Draw(t, "insert") + s.src[end:]
		}
		parseChecked(t, s.path, s.src)
	})
}
