package secret

import (
	"slices"
	"strings"
)

// known is the values that are hidden wherever they appear, also encoded or spread over lines.
type known struct{ plain, encoded needles }

func (k *known) add(value string) {
	if !k.plain.add(value) {
		return
	}
	for _, encoded := range encodings(value) {
		k.encoded.add(encoded)
	}
}

// find appends the places of the values to found.
func (k *known) find(text string, found []span) []span {
	if k.plain.byStart == nil {
		return found
	}
	places := func(text string, words bool) []span {
		return k.encoded.find(text, false, k.plain.find(text, words, nil))
	}
	direct := places(text, true)
	found = append(found, direct...)
	if direct != nil { // in a view they would take more of their lines with them
		text = replace(text, direct, func(value string) string { return strings.Repeat("*", len(value)) })
	}
	decoded, joined := unescaped(text), unwrapped(text)
	found = decoded.origins(places(string(decoded.text), true), found)
	// Joined lines have lost the ends of their words. What was in one piece all along has been judged already.
	spread := slices.DeleteFunc(places(string(joined.text), false), func(at span) bool {
		return joined.from[at.end-1].end-joined.from[at.start].start == at.end-at.start
	})
	return joined.origins(spread, found)
}

// needles is a set of texts that are looked for all at once, in one pass.
type needles struct {
	byStart map[string][]string // by their first minValue bytes
	pairs   [1 << 10]uint64     // a bit for each one's first two bytes, which spares most places the map
}

func pairOf(text string) (word int, bit uint64) {
	pair := int(text[0])<<8 | int(text[1])
	return pair >> 6, 1 << (pair & 63)
}

// add reports whether value is new, and can be looked for.
func (k *needles) add(value string) bool {
	if len(value) < minValue || strings.Contains(value, "\n") || strings.Contains(maskStart, value) ||
		slices.Contains(k.byStart[value[:minValue]], value) {
		return false
	}
	if k.byStart == nil {
		k.byStart = map[string][]string{}
	}
	value = strings.Clone(value) // or it would keep its whole text alive
	k.byStart[value[:minValue]] = append(k.byStart[value[:minValue]], value)
	word, bit := pairOf(value)
	k.pairs[word] |= bit
	return true
}

// find appends their places to found. If they may be words, a short one has to stand alone.
func (k *needles) find(text string, words bool, found []span) []span {
	for at := 0; k.byStart != nil && at+minValue <= len(text); at++ {
		if word, bit := pairOf(text[at:]); k.pairs[word]&bit == 0 {
			continue
		}
		for _, value := range k.byStart[text[at:at+minValue]] {
			end := at
			for end < len(text) && end-at < len(value) && text[end] == value[end-at] {
				end++
			}
			whole := end-at == len(value) && (!words || len(value) >= 12 || isOpaque(value) || standsAlone(text, at, end))
			if whole || isOpaque(value) && hasPrefix(text[end:], "…", "...") { // a long line was cut in the middle of it
				found = append(found, span{at, end})
			}
		}
	}
	return found
}

// standsAlone keeps a password that is a short word from being found within longer ones.
func standsAlone(text string, start, end int) bool {
	before := start == 0 || !isAlphanumeric(text[start-1]) || start > 1 && text[start-2] == '\\'
	return before && (end == len(text) || !isAlphanumeric(text[end]))
}
