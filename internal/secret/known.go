package secret

import (
	"slices"
	"strings"
)

// known is a set of values that are looked for all at once, in one pass over a text.
type known struct {
	byStart map[string][]string // by their first minValue bytes
	pairs   [1 << 10]uint64     // a bit for each value's first two bytes, which spares most places the map
}

func pairOf(text string) (word int, bit uint64) {
	pair := int(text[0])<<8 | int(text[1])
	return pair >> 6, 1 << (pair & 63)
}

func (k *known) add(value string) {
	if len(value) < minValue || strings.Contains(value, "\n") || strings.Contains(maskStart, value) ||
		slices.Contains(k.byStart[value[:minValue]], value) {
		return
	}
	if k.byStart == nil {
		k.byStart = map[string][]string{}
	}
	value = strings.Clone(value) // or it would keep its whole text alive
	k.byStart[value[:minValue]] = append(k.byStart[value[:minValue]], value)
	word, bit := pairOf(value)
	k.pairs[word] |= bit
}

// find appends the places of the values to found.
func (k *known) find(text string, found []span) []span {
	for at := 0; k.byStart != nil && at+minValue <= len(text); at++ {
		if word, bit := pairOf(text[at:]); k.pairs[word]&bit == 0 {
			continue
		}
		for _, value := range k.byStart[text[at:at+minValue]] {
			end := at
			for end < len(text) && end-at < len(value) && text[end] == value[end-at] {
				end++
			}
			whole := end-at == len(value) && (len(value) >= 12 || isOpaque(value) || standsAlone(text, at, end))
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
