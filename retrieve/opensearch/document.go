package opensearch

import (
	"bytes"
	"compress/flate"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/ml/simd"
	"github.com/lode/lode/retrieve"
)

// ref names a file in a hit. It is one column of the index, which is far
// cheaper to read for a thousand hits than their documents.
type ref struct {
	id                   fileID
	repo, language, path string
}

// String quotes a path that JSON could not carry.
func (r ref) String() string {
	if !utf8.ValidString(r.path) || strings.HasPrefix(r.path, `"`) {
		r.path = strconv.Quote(r.path)
	}
	return strings.Join([]string{string(r.id), r.repo, r.language, r.path}, "\n")
}

func parseRef(text string) ref {
	parts := append(strings.SplitN(text, "\n", 4), "", "", "")
	if strings.HasPrefix(parts[3], `"`) {
		parts[3], _ = strconv.Unquote(parts[3])
	}
	return ref{fileID(parts[0]), parts[1], parts[2], parts[3]}
}

func (r ref) in(m *manifest) retrieve.FileRef {
	return retrieve.FileRef{Origin: retrieve.Origin{Repo: m.Name, Commit: m.Commit}, Path: r.path, Language: r.language}
}

// document is a file or a chunk as it is sent. Terms are written TERM|COUNT.
type document struct {
	Repo      string `json:"repo"`
	Path      string `json:"path"`
	Language  string `json:"language"`
	File      fileID `json:"file"`
	Born      int64  `json:"born"`
	Ref       string `json:"ref"`
	Body      string `json:"body"`
	Names     string `json:"names,omitempty"`
	PathTerms string `json:"path_terms,omitempty"`
	Content   []byte `json:"content,omitempty"`
	Vector    []int8 `json:"vector,omitempty"`
}

var fieldNames = [...]string{index.Body: "body", index.Names: "names", index.Path: "path_terms"}

// documentsOf gives a file's document and those of its chunks.
func documentsOf(counter *counter, r ref, c *content) (file document, chunks []document, err error) {
	_, born := r.id.split()
	file = document{Repo: r.repo, Path: r.path, Language: r.language, File: r.id, Born: born, Ref: r.String()}
	bodies := make([][]byte, len(c.Outline.Chunks))
	totals := [len(fieldNames)]map[string]int{{}, {}, {}}
	counter.Count(r.path, c.Text, c.Outline, func(chunk int, field index.Field, term string, count int) {
		totals[field][term] += count
		if field == index.Body {
			bodies[chunk] = appendTerm(bodies[chunk], term, count)
		}
	})
	for i, body := range bodies {
		chunk := file
		chunk.Body = string(body)
		for _, b := range c.row(i) {
			chunk.Vector = append(chunk.Vector, int8(b))
		}
		if !hasDirection(chunk.Vector) {
			chunk.Vector = nil
		}
		chunks = append(chunks, chunk)
	}
	for field, into := range [...]*string{index.Body: &file.Body, index.Names: &file.Names, index.Path: &file.PathTerms} {
		var text []byte
		for term, count := range totals[field] {
			text = appendTerm(text, term, count)
		}
		*into = string(text)
	}
	file.Content, err = c.encode()
	return file, chunks, err
}

func appendTerm(text []byte, term string, count int) []byte {
	text = append(text, token(term)...)
	if count > 1 {
		text = strconv.AppendInt(append(text, '|'), int64(count), 10)
	}
	return append(text, ' ')
}

// token makes a term one word to OpenSearch. A name such as operator| holds any sign.
func token(term string) string {
	const maxBytes = 200 // it cuts a longer word, and would take the rest for another
	if len(term) > maxBytes {
		return digest(term)
	}
	return strings.Map(func(r rune) rune {
		if r == '|' || unicode.IsSpace(r) || unicode.IsControl(r) {
			return '¦'
		}
		return r
	}, term)
}

// maxRemembered bounds the text that a counter keeps alive through the identifiers that it has seen.
const maxRemembered = 8 << 20

// counter is an [index.TermCounter] that may be used for ever.
type counter struct {
	terms index.TermCounter
	read  int
}

func (c *counter) Count(file, text string, outline chunker.File, visit func(chunk int, field index.Field, term string, count int)) {
	c.terms.Count(file, text, outline, visit)
	c.read += len(file) + len(text)
	if c.read > maxRemembered {
		*c = counter{}
	}
}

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
	if !c.isValid() {
		return nil, errors.New("its chunks do not fit its text")
	}
	return &c, nil
}

func (c *content) isValid() bool {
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
