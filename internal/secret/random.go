package secret

import (
	"math"
	"strings"
	"unicode"
)

// hashContext is how many bytes before a string of hex digits may say that it is a hash.
const hashContext = 40

// findRandom finds long strings that nobody would have made up as a name.
func findRandom(text string) (found []Match) {
	p := patterns()
	for _, at := range p.run.FindAllStringIndex(text, -1) {
		if isRandom(text[at[0]:at[1]]) {
			found = append(found, Match{at[0], at[1], "a random string"})
		}
	}
	for _, at := range p.hex.FindAllStringIndex(text, -1) {
		if entropy(text[at[0]:at[1]]) > 2.8 && !p.harmless.MatchString(text[max(at[0]-hashContext, 0):at[0]]) {
			found = append(found, Match{at[0], at[1], "a random string"})
		}
	}
	return found
}

// isRandom needs more than entropy, which a long identifier or path has too.
// Those are made of words, and random letters seldom stay in one case for long.
func isRandom(run string) bool {
	if strings.Trim(run, "0123456789abcdefABCDEF-") == "" || entropy(run) < 3.5 {
		return false
	}
	changes, pairs := 0, 0
	for i := 1; i < len(run); i++ {
		was, is := class(run[i-1]), class(run[i])
		if was == other || is == other {
			continue
		}
		if pairs++; was != is && (was != upper || is != lower) {
			changes++
		}
	}
	return pairs >= 18 && float64(changes) >= 0.28*float64(pairs)
}

const (
	other = iota
	digit
	upper
	lower
)

func class(b byte) int {
	switch r := rune(b); {
	case unicode.IsDigit(r):
		return digit
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLower(r):
		return lower
	}
	return other
}

// entropy is in bits a byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if p := float64(count) / float64(len(text)); count > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
