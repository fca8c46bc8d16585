package opensearch

import (
	"bytes"
	"compress/flate"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/ml/simd"
)

// content is all that a reranker and a reader need of a file. Its document
// stores it in one field, so that a candidate costs one read.
type content struct {
	Text      string
	Outline   chunker.File
	Generated bool
	NamedBy   int    // when the file was published
	Vectors   []byte // a row of signed bytes for each chunk, or none
}

// maxContentBytes is beyond the largest file that is indexed, with the widest vectors.
const maxContentBytes = 32 * files.MaxFileBytes

var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.DefaultCompression) // the level is valid
	return w
}}

func (c *content) encode() ([]byte, error) {
	var out bytes.Buffer
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(&out)
	err := errors.Join(gob.NewEncoder(w).Encode(c), w.Close())
	return out.Bytes(), err
}

// decodeContent trusts nothing: another machine wrote the data.
func decodeContent(data []byte) (*content, error) {
	var c content
	if err := gob.NewDecoder(io.LimitReader(flate.NewReader(bytes.NewReader(data)), maxContentBytes)).Decode(&c); err != nil {
		return nil, err
	}
	if !c.isSound() {
		return nil, errors.New("its chunks do not fit its text")
	}
	return &c, nil
}

func (c *content) isSound() bool {
	var last chunker.Chunk
	for _, k := range c.Outline.Chunks {
		if k.Start < last.End || k.End < k.Start || k.End > len(c.Text) || k.Symbol < -1 || k.Symbol >= len(c.Outline.Symbols) ||
			k.StartLine < max(last.EndLine, 1) || k.EndLine < k.StartLine || k.EndLine > len(c.Text) {
			return false
		}
		last = k
	}
	return len(c.Outline.Chunks) > 0 && len(c.Vectors)%len(c.Outline.Chunks) == 0
}

func (c *content) addVector(vector []float32) {
	for _, x := range quantize(vector) {
		c.Vectors = append(c.Vectors, byte(x))
	}
}

func (c *content) row(chunk int) []byte {
	width := len(c.Vectors) / len(c.Outline.Chunks)
	return c.Vectors[chunk*width:][:width]
}

// cosine is 0 where either side has no vector. query has unit length.
func (c *content) cosine(chunk int, query []float32) float64 {
	row := c.row(chunk)
	if len(row) != len(query) {
		return 0
	}
	var dot, squares float32
	for i, b := range row {
		x := float32(int8(b))
		dot, squares = dot+x*query[i], squares+x*x
	}
	return float64(dot) / math.Sqrt(float64(max(squares, 1)))
}

func quantize(vector []float32) []int8 {
	row := make([]int8, len(vector))
	simd.Quantize(row, vector)
	return row
}

// hasDirection is false for a vector of zeros, which OpenSearch refuses as it has no cosine.
func hasDirection(row []int8) bool {
	return slices.ContainsFunc(row, func(x int8) bool { return x != 0 })
}
