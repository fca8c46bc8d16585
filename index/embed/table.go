package embed

import (
	"encoding/binary"
	"fmt"
	"path/filepath"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/disk/mapped"
	"github.com/lode/lode/internal/ml/simd"
	"github.com/lode/lode/internal/ml/tokenizer"
)

// table is a static model in the form that lode maps: a header (rows, width,
// checksum, 0), each row's step, the int8 rows, and the vocabulary. The checksum
// is that of the model's files: the rows' last bits differ between processors,
// and machines that share an index must agree on the embedder's ID.
type table struct {
	id         string
	width      int
	steps      []float32
	rows       []int8
	vocabulary *tokenizer.Vocabulary
}

const (
	tableFile   = "table.v3"
	tableHeader = 16
)

// writeTable stores the vector that row gives for each piece of the vocabulary.
func writeTable(dir string, source uint32, vocabulary *tokenizer.Vocabulary, width int, row func(id int) []float32) error {
	width = simd.Padded(width)
	steps, rows := make([]float32, vocabulary.Size()), make([]int8, vocabulary.Size()*width)
	for id := range steps {
		if int32(id) != vocabulary.Unknown() {
			steps[id] = simd.Quantize(rows[id*width:][:width], row(id))
		}
	}
	header := mapped.Bytes([]uint32{uint32(len(steps)), uint32(width), source, 0})
	return disk.WriteAtomic(filepath.Join(dir, tableFile), true, header, mapped.Bytes(steps), mapped.Bytes(rows), vocabulary.Bytes())
}

// readTable maps a table for the life of the process.
func readTable(dir, name string) (*table, error) {
	path := filepath.Join(dir, tableFile)
	data, err := mapped.Open(path)
	if err != nil {
		return nil, err
	}
	if len(data) > tableHeader {
		count, width := int(binary.NativeEndian.Uint32(data)), int(binary.NativeEndian.Uint32(data[4:]))
		if rows := tableHeader + 4*count; width > 0 && count <= len(data)/(4+width) && rows+count*width < len(data) {
			vocabulary, err := tokenizer.FromBytes(data[rows+count*width:])
			if err == nil && vocabulary.Size() == count {
				return &table{
					id: fmt.Sprintf("%s@%x", name, data[8:12]), width: width, vocabulary: vocabulary,
					steps: mapped.As[float32](data[tableHeader:rows]), rows: mapped.As[int8](data[rows : rows+count*width]),
				}, nil
			}
		}
	}
	data.Close()
	return nil, fmt.Errorf("%s is damaged", path)
}
