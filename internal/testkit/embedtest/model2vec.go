// Package embedtest has small embedders for tests. In each, a text's vector
// counts the animals that it names.
package embedtest

import (
	"encoding/binary"
	"fmt"

	"github.com/lode/lode/internal/disk/mapped"
)

// Model2Vec returns the files of a model that knows the words walrus, morse
// and badger. The first two share a row, and a badger weighs twice as much.
func Model2Vec() map[string]string {
	const width = 256
	rows := make([]float32, 2*width)
	rows[0], rows[width+1] = 1, 1
	header := fmt.Sprintf(`{"mapping": {"dtype": "I32", "shape": [4], "data_offsets": [0, 16]},
		"weights": {"dtype": "F32", "shape": [4], "data_offsets": [16, 32]},
		"embeddings": {"dtype": "F32", "shape": [2, %d], "data_offsets": [32, %d]}}`, width, 32+4*len(rows))
	return map[string]string{
		"tokenizer.json": `{"model": {"type": "WordPiece", "unk_token": "[UNK]", "vocab": {"[UNK]": 0, "walrus": 1, "morse": 2, "badger": 3}}}`,
		"model.safetensors": string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header +
			string(mapped.Bytes([]int32{0, 0, 0, 1})) + string(mapped.Bytes([]float32{1, 1, 1, 2})) + string(mapped.Bytes(rows)),
	}
}
