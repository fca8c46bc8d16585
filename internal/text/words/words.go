// Package words finds the words in code and prose. Indexing, queries and the
// embedder all split text here, so that they agree.
package words

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxIdentifierBytes keeps out hashes and encoded data.
const maxIdentifierBytes = 96

var isASCIIWord = func() (table [utf8.RuneSelf]bool) {
	for _, b := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_" {
		table[b] = true
	}
	return table
}()

// Identifiers yields each run of letters, digits and underscores with its
// offset. Scripts that are written without spaces give overlapping pairs of
// characters instead.
func Identifiers(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); {
			if b := text[i]; b < utf8.RuneSelf && !isASCIIWord[b] {
				i++
				continue
			}
			start := i
			if i = endOfWord(text, i); i > start {
				if i-start <= maxIdentifierBytes && !yield(start, text[start:i]) {
					return
				}
				continue
			}
			r, size := utf8.DecodeRuneInString(text[i:])
			if i += size; isUnspaced(r) {
				end := i
				if next, size := utf8.DecodeRuneInString(text[i:]); isUnspaced(next) {
					end += size
				}
				if !yield(start, text[start:end]) {
					return
				}
			}
		}
	}
}

func endOfWord(text string, i int) int {
	for i < len(text) {
		if b := text[i]; b < utf8.RuneSelf {
			if !isASCIIWord[b] {
				break
			}
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if isUnspaced(r) || !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) {
			break
		}
		i += size
	}
	return i
}

func isUnspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// Split appends an identifier's words to dst, in lower case and without
// accents: parseHTTPDate2 gives parse, http, date2.
func Split(dst []string, identifier string) []string {
	identifier = fold(identifier)
	start := 0
	flush := func(end int) {
		if end > start {
			dst = append(dst, strings.ToLower(identifier[start:end]))
		}
		start = end
	}
	previous := '_'
	for i, r := range identifier {
		if r == '_' {
			flush(i)
			start++
		} else if unicode.IsUpper(r) && (!unicode.IsUpper(previous) || beginsWord(identifier[i+utf8.RuneLen(r):])) {
			flush(i)
		}
		previous = r
	}
	flush(len(identifier))
	return dst
}

// beginsWord reports whether the capital before rest starts a word, as D does
// in HTTPDate, and L does not in URLs or P in IPv6.
func beginsWord(rest string) bool {
	first, size := utf8.DecodeRuneInString(rest)
	second, _ := utf8.DecodeRuneInString(rest[size:])
	return unicode.IsLower(first) && (unicode.IsLower(second) || first != 's' && first != 'v')
}

func fold(s string) string {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return norm.NFC.String(strings.Map(func(r rune) rune {
				if r >= 0x300 && r <= 0x36f { // combining accents
					return -1
				}
				return r
			}, norm.NFKD.String(s)))
		}
	}
	return s
}

// IsNoise reports a word that nobody searches for: a single letter, or a
// number that is not short like a status code.
func IsNoise(word string) bool {
	if word[0] < '0' || word[0] > '9' {
		return len(word) == 1
	}
	return len(word) < 3 || len(word) > 5 || strings.HasPrefix(word, "0x") || word == "000"
}

// Distance counts the letters to add, drop, change or swap to get from a to b.
func Distance(a, b string) int {
	var before, last []int
	for i := range len(a) + 1 {
		row := slices.Repeat([]int{i}, len(b)+1)
		for j := 1; j <= len(b); j++ {
			if row[j] = row[j-1] + 1; i == 0 {
				continue
			}
			if row[j] = min(row[j], last[j]+1, last[j-1]+1); a[i-1] == b[j-1] {
				row[j] = last[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
		before, last = last, row
	}
	return last[len(b)]
}
