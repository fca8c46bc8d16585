package exact

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lode/lode/internal/text/textfile"
)

var letters = []string{"a", "b", "ab", "abc", "K", "k", "\u212a", "s", "ſ", "é", "É", "語", "_", "1", "23", " ", "\t", "(", ".", "\uFFFD"}

func pick(r *rand.Rand, among ...string) string { return among[r.IntN(len(among))] }

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(5) == 0 {
		if r.IntN(3) > 0 {
			return regexp.QuoteMeta(pick(r, letters...) + pick(r, "", pick(r, letters...)))
		}
		return pick(r, ".", `\w`, `\W`, `\d`, `\s`, `\b`, `\B`, "^", "$", `\A`, `\z`, "[^a]", "[a-ké]", `\pL`, "(?s:.)", "(?m:^)", "(?m:$)", "()")
	}
	a, b := randomPattern(r, depth-1), randomPattern(r, depth-1)
	return pick(r, a+b, a+b, a+b, a+"|"+b, "("+a+"|"+b+")", "(?i:"+a+")"+b, "("+a+")"+pick(r, "*", "+", "?", "{2}", "{0,2}", "+?")+b)
}

func randomText(r *rand.Rand, pieces int, among ...string) string {
	var text strings.Builder
	for range pieces {
		text.WriteString(pick(r, among...))
	}
	return text.String()
}

// saved gives a text in one of the forms that files have.
func saved(r *rand.Rand, text string) string {
	switch r.IntN(12) {
	case 0:
		return strings.ReplaceAll(text, "\n", pick(r, "\r\n", "\r"))
	case 1:
		return "\uFEFF" + text
	case 2:
		return strings.ReplaceAll(text, "é", "\xe9")
	case 3:
		wide, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		return wide
	}
	return text
}

// agrees holds a matcher to package regexp on each line of the decoded file.
func agrees(t *testing.T, m *matcher, plain *regexp.Regexp, raw string) {
	t.Helper()
	decoded, _, _ := textfile.Decode([]byte(raw))
	text := string(decoded)
	var want []int
	at := 0
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if at += len(line) + 1; plain.MatchString(line) {
			want = append(want, at-1)
		}
	}
	if _, got := m.decodeAndMatch([]byte(raw)); !slices.Equal(got, want) {
		t.Fatalf("%q in %.300q: the lines that end at %v, want %v", plain, raw, got, want)
	}
}

func TestMatchesAreThoseOfALineByLineScan(t *testing.T) {
	r := rand.New(rand.NewPCG(19, 1))
	for range 3000 {
		how := Syntax{Literal: r.IntN(8) == 0, IgnoreCase: r.IntN(4) == 0}
		text := randomPattern(r, r.IntN(4))
		source := text
		if how.Literal {
			text = randomText(r, 1+r.IntN(3), letters...)
			source = regexp.QuoteMeta(text)
		}
		if how.IgnoreCase {
			source = "(?i)" + source
		}
		pattern, err := Compile(text, how)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		m, plain := pattern.newMatcher(), regexp.MustCompile(source)
		for _, pieces := range []int{r.IntN(4), 40, 700} {
			agrees(t, m, plain, saved(r, randomText(r, pieces, append(slices.Repeat([]string{"\n"}, r.IntN(6)), letters...)...)))
		}
	}
}

func TestAPatternWithTooManyStatesStillMatches(t *testing.T) {
	const source = `a[ab]{16}c$`
	pattern, err := Compile(source, Syntax{})
	if err != nil {
		t.Fatal(err)
	}
	m := pattern.newMatcher()
	agrees(t, m, regexp.MustCompile(source), randomText(rand.New(rand.NewPCG(19, 2)), 100_000, append(slices.Repeat([]string{"a", "b"}, 30), "c\n")...))
	if len(m.dfa.keys) > maxStates+1 {
		t.Errorf("%d states are kept", len(m.dfa.keys))
	}
}
