package tools

import (
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// plain replaces the quotes, dashes and spaces that models cannot tell from their ASCII forms, rune for rune.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '‘', '’':
			return '\''
		case '“', '”':
			return '"'
		case '‐', '‑', '–', '—', '−':
			return '-'
		case '\u00A0', '\u2009', '\u202F':
			return ' '
		}
		return r
	}, text)
}

// plainMatches finds before where it differs from text only in such characters.
// Those that the edit does not touch stay as the file has them.
func plainMatches(text, before, after string) []match {
	flat := plain(text)
	matches := exactMatches(flat, plain(before), after)
	changes := udiff.Strings(plain(before), plain(after))
	if plain(before) == plain(after) { // it is these characters that are to change
		return nil
	}
	for i, m := range matches {
		start := sameOffset(flat, text, m.start)
		original := text[start:sameOffset(flat, text, m.end)]
		var replacement strings.Builder
		done, shift := 0, 0 // in original; and how far an offset in the plain after is ahead of one in the plain before
		for _, c := range changes {
			replacement.WriteString(original[done:sameOffset(plain(before), original, c.Start)])
			replacement.WriteString(after[sameOffset(plain(after), after, c.Start+shift):sameOffset(plain(after), after, c.Start+shift+len(c.New))])
			done, shift = sameOffset(plain(before), original, c.End), shift+len(c.New)-(c.End-c.Start)
		}
		matches[i] = match{start, start + len(original), replacement.String() + original[done:]}
	}
	return matches
}

// sameOffset is where to has as many runes behind it as from has at offset.
func sameOffset(from, to string, offset int) int {
	runes := utf8.RuneCountInString(from[:offset])
	for at := range to {
		if runes == 0 {
			return at
		}
		runes--
	}
	return len(to)
}
