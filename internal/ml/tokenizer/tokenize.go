package tokenizer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxWordRunes = 100

// Text appends the ids of text as an uncased BERT tokenizer gives them,
// without the marks at either end.
func (v *Vocabulary) Text(ids []int32, text string) []int32 {
	var spaced strings.Builder
	for _, r := range norm.NFD.String(text) {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			spaced.WriteByte(' ')
		case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Mn):
		case unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) || isIdeograph(r):
			spaced.WriteString(" " + string(r) + " ")
		default:
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	for word := range strings.FieldsSeq(spaced.String()) {
		ids = v.Word(ids, word)
	}
	return ids
}

func isIdeograph(r rune) bool { return r >= 0x3400 && unicode.Is(unicode.Han, r) }

// Word appends the ids of one word, which must be normalised already.
func (v *Vocabulary) Word(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > maxWordRunes {
		return append(ids, v.unknown)
	}
	if len(v.scores) > 0 {
		return v.likeliest(ids, []byte("▁"+word))
	}
	return v.longestFirst(ids, word)
}

// longestFirst is WordPiece.
func (v *Vocabulary) longestFirst(ids []int32, word string) []int32 {
	before := len(ids)
	piece := make([]byte, 0, 64)
	for rest, mark := word, ""; rest != ""; mark = "##" {
		piece = append(append(piece[:0], mark...), rest...)
		id, found := v.ID(piece)
		for !found && len(piece) > len(mark)+1 {
			piece = piece[:len(piece)-1]
			id, found = v.ID(piece)
		}
		if !found {
			return append(ids[:before], v.unknown)
		}
		ids, rest = append(ids, id), rest[len(piece)-len(mark):]
	}
	return ids
}

// likeliest is Unigram: the cut whose pieces have the greatest total score.
func (v *Vocabulary) likeliest(ids []int32, word []byte) []int32 {
	type step struct {
		score float64
		from  int
		id    int32
	}
	const unknownScore = -1000 // below that of any piece
	best := make([]step, len(word)+1)
	for end := 0; end < len(word); {
		_, size := utf8.DecodeRune(word[end:])
		from := end
		end += size
		best[end] = step{best[from].score + unknownScore, from, v.unknown}
		for start := range end {
			if id, ok := v.ID(word[start:end]); ok && utf8.RuneStart(word[start]) && best[start].score+float64(v.scores[id]) > best[end].score {
				best[end] = step{best[start].score + float64(v.scores[id]), start, id}
			}
		}
	}
	before := len(ids)
	for end := len(word); end > 0; end = best[end].from {
		// Unknown characters in a row count as one.
		if id := best[end].id; id != v.unknown || len(ids) == before || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[before:])
	return ids
}
