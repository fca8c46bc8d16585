// Package tokenizer cuts text into the pieces that a model has rows for, by
// WordPiece or Unigram.
package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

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
