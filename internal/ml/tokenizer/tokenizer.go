// Package tokenizer cuts text into the pieces that a model has rows for, by
// WordPiece or Unigram.
package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/lode/lode/internal/disk/mapped"
)

// Vocabulary is a hash table of pieces laid out in one block of bytes, so that
// it can be used straight from a mapped file.
type Vocabulary struct {
	block   []byte
	unknown int32
	slots   []uint32  // 1 + a piece's id, or 0
	ends    []uint32  // of each piece in text
	scores  []float32 // of each piece; empty for WordPiece
	text    []byte
}

const headerWords = 4

// FromJSON reads a Hugging Face tokenizer.json.
func FromJSON(data []byte) (*Vocabulary, error) {
	var file struct {
		Model struct {
			Type         string          `json:"type"`
			Vocab        json.RawMessage `json:"vocab"`
			UnknownPiece string          `json:"unk_token"`
			UnknownID    int32           `json:"unk_id"`
		} `json:"model"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("not a tokenizer: %w", err)
	}
	switch model := file.Model; model.Type {
	case "WordPiece":
		var ids map[string]int32
		if err := json.Unmarshal(model.Vocab, &ids); err != nil {
			return nil, fmt.Errorf("not a WordPiece vocabulary: %w", err)
		}
		pieces := make([]string, len(ids))
		for piece, id := range ids {
			if id < 0 || int(id) >= len(ids) {
				return nil, fmt.Errorf("the piece %q has the id %d, outside the vocabulary", piece, id)
			}
			pieces[id] = piece
		}
		return build(pieces, nil, ids[model.UnknownPiece])
	case "Unigram":
		var entries [][2]any
		if err := json.Unmarshal(model.Vocab, &entries); err != nil {
			return nil, fmt.Errorf("not a Unigram vocabulary: %w", err)
		}
		pieces, scores := make([]string, len(entries)), make([]float32, len(entries))
		for id, entry := range entries {
			pieces[id], _ = entry[0].(string)
			score, _ := entry[1].(float64)
			scores[id] = float32(score)
		}
		return build(pieces, scores, model.UnknownID)
	default:
		return nil, fmt.Errorf("the tokenizer's type is %q; lode reads WordPiece and Unigram", model.Type)
	}
}

func build(pieces []string, scores []float32, unknown int32) (*Vocabulary, error) {
	slots := make([]uint32, 2<<bits.Len(uint(len(pieces))))
	ends := make([]uint32, len(pieces))
	var text []byte
	for id, piece := range pieces {
		text = append(text, piece...)
		ends[id] = uint32(len(text))
		slot := xxhash.Sum64String(piece) % uint64(len(slots))
		for slots[slot] != 0 {
			slot = (slot + 1) % uint64(len(slots))
		}
		slots[slot] = uint32(id + 1)
	}
	header := []uint32{uint32(unknown), uint32(len(slots)), uint32(len(ends)), uint32(len(scores))}
	return FromBytes(append(mapped.Bytes(slices.Concat(header, slots, ends, mapped.As[uint32](mapped.Bytes(scores)))), text...))
}

// FromBytes is the reverse of Bytes. The result points into block.
func FromBytes(block []byte) (*Vocabulary, error) {
	damaged := errors.New("the vocabulary is empty or damaged")
	numbers := mapped.As[uint32](block)
	if len(numbers) < headerWords {
		return nil, damaged
	}
	slots := headerWords + int(numbers[1])
	ends := slots + int(numbers[2])
	scores := ends + int(numbers[3])
	if ends == slots || numbers[0] >= numbers[2] || scores > len(numbers) || int(numbers[ends-1]) != len(block)-4*scores {
		return nil, damaged
	}
	if bits.OnesCount32(numbers[1]) != 1 || numbers[3] != 0 && numbers[3] != numbers[2] {
		return nil, damaged
	}
	return &Vocabulary{
		block: block, unknown: int32(numbers[0]), slots: numbers[headerWords:slots], ends: numbers[slots:ends],
		scores: mapped.As[float32](block[4*ends : 4*scores]), text: block[4*scores:],
	}, nil
}

// Bytes returns the vocabulary's stored form.
func (v *Vocabulary) Bytes() []byte { return v.block }

// Size counts the pieces.
func (v *Vocabulary) Size() int { return len(v.ends) }

// Unknown is the id that stands for what the vocabulary cannot spell.
func (v *Vocabulary) Unknown() int32 { return v.unknown }

// ID looks a piece up. It checks each entry that it meets, since to check them
// all in FromBytes would read the whole of a mapped file.
func (v *Vocabulary) ID(piece []byte) (int32, bool) {
	mask := uint64(len(v.slots) - 1)
	slot := xxhash.Sum64(piece)
	for range v.slots {
		id, start := v.slots[slot&mask]-1, uint32(0)
		if int(id) >= len(v.ends) { // as it is in an empty slot
			break
		}
		if id > 0 {
			start = v.ends[id-1]
		}
		if end := v.ends[id]; start <= end && int(end) <= len(v.text) && string(v.text[start:end]) == string(piece) {
			return int32(id), true
		}
		slot++
	}
	return 0, false
}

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
