package index

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/disk/mapped"
	"github.com/lode/lode/internal/ml/simd"
)

// vectorFile is one embedder's vectors for one segment: an int8 row for each
// chunk, each row's step, and a seal. The embedder is in the file's name, so two
// embedders' vectors cannot mix, and the manifest need not know of either.
type vectorFile struct {
	data    []byte
	mapping mapped.File
	width   int
	rows    []int8
	steps   []float32
}

// noVector is the step of a chunk that is still to be embedded.
const noVector = -1

func vectorPath(s store, seg *openSegment, e embed.Embedder) string {
	return s.path(fmt.Sprintf("%s.%016x.vectors", seg.name(), xxhash.Sum64String(e.ID())))
}

// otherVectors lists a segment's vector files, but for the one at path.
func otherVectors(s store, seg *openSegment, path string) (others []string) {
	files, _ := fs.Glob(os.DirFS(s.dir), seg.name()+".*.vectors")
	for _, name := range files {
		if name != filepath.Base(path) {
			others = append(others, s.path(name))
		}
	}
	return others
}

func viewVectors(data []byte, chunks, width int) *vectorFile {
	return &vectorFile{data: data, width: width, rows: mapped.As[int8](data[:chunks*width]), steps: mapped.As[float32](data[chunks*width:])}
}

// openVectors returns nil for a file that is missing or damaged.
func openVectors(path string, chunks, dimensions int) *vectorFile {
	width := simd.Padded(dimensions)
	size := chunks * (width + 4)
	data, _ := mapped.Open(path)
	if len(data) != size+sealBytes || decodeSeal(&reader{data: string(data[size:])}).check(path, data[:size]) != nil {
		data.Close()
		return nil
	}
	v := viewVectors(data[:size], chunks, width)
	v.mapping = data
	return v
}

// draftVectors returns a copy of old in memory, to add to. old may be nil.
func draftVectors(old *vectorFile, chunks, dimensions int) *vectorFile {
	width := simd.Padded(dimensions)
	v := viewVectors(make([]byte, chunks*(width+4)), chunks, width)
	if old != nil {
		copy(v.data, old.data)
		return v
	}
	for i := range v.steps {
		v.steps[i] = noVector
	}
	return v
}

func (v *vectorFile) row(chunk int) []int8 { return v.rows[chunk*v.width:][:v.width] }

func (v *vectorFile) write(path string) error {
	s, trailer := newSeal(v.data), writer{}
	s.encode(&trailer)
	err := s.write(path, v.data, trailer.data)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another process swept the draft away; the vectors are made again when needed
	}
	return err
}

func (v *vectorFile) close() {
	if v != nil {
		v.mapping.Close()
	}
}
