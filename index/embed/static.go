package embed

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/disk/mapped"
	"github.com/lode/lode/internal/ml/simd"
	"github.com/lode/lode/internal/ml/tokenizer"
	"github.com/lode/lode/internal/text/words"
)

const (
	pathRepeats    = 3
	maxCachedWords = 100_000
)

// static embeds a text as the sum of its tokens' rows, each times the square
// root of its count.
type static struct {
	*table
	counters sync.Pool
}

func (s *static) ID() string      { return s.id }
func (s *static) Dimensions() int { return s.width }
func (s *static) Costly() bool    { return false }

func (s *static) Documents(ctx context.Context, docs []Document) ([][]float32, error) {
	c := s.counter()
	defer s.counters.Put(c)
	vectors := make([][]float32, len(docs))
	for i, doc := range docs {
		c.add(strings.TrimSuffix(doc.Path, path.Ext(doc.Path)), pathRepeats)
		c.add(doc.Symbol, 1)
		c.add(doc.Text, 1)
		vectors[i] = c.vector()
	}
	return vectors, ctx.Err()
}

func (s *static) Query(ctx context.Context, text string) ([]float32, error) {
	vectors, err := s.Documents(ctx, []Document{{Text: text}})
	return vectors[0], err
}

// Knows reports whether any word of text is spelled in one or two tokens. The
// vector of a text without one is made of scraps, and near others by chance.
func (s *static) Knows(text string) bool {
	for _, identifier := range words.Identifiers(text) {
		for _, word := range words.Split(nil, identifier) {
			if ids := s.vocabulary.Text(nil, word); !words.IsNoise(word) && (len(ids) == 1 || len(ids) == 2 && len(word) > 6) {
				return true
			}
		}
	}
	return false
}

// IsWord reports whether a word in lower case is a token by itself, as the language's common words are.
func (s *static) IsWord(word string) bool { return len(s.vocabulary.Word(nil, word)) == 1 }

func (s *static) counter() *counter {
	if c, ok := s.counters.Get().(*counter); ok {
		return c
	}
	return &counter{table: s.table, counts: make([]uint32, len(s.steps)), cache: map[string][]int32{}}
}

// counter counts the tokens of one text at a time.
type counter struct {
	*table
	cache  map[string][]int32 // tokens by identifier
	counts []uint32           // by token
	seen   []int32            // the tokens whose count is not zero
	words  []string
}

func (c *counter) add(text string, times uint32) {
	for _, identifier := range words.Identifiers(text) {
		for _, id := range c.tokens(identifier) {
			if c.counts[id] == 0 {
				c.seen = append(c.seen, id)
			}
			c.counts[id] += times
		}
	}
}

func (c *counter) tokens(identifier string) []int32 {
	if len(identifier) == 1 || identifier[0] >= '0' && identifier[0] <= '9' && words.IsNoise(identifier) {
		return nil
	}
	ids, ok := c.cache[identifier]
	if ok {
		return ids
	}
	c.words = words.Split(c.words[:0], identifier)
	for _, word := range c.words {
		switch {
		case words.IsNoise(word):
		case word[len(word)-1] > 'z':
			ids = c.vocabulary.Text(ids, word)
		default:
			ids = c.vocabulary.Word(ids, word)
		}
	}
	if len(c.cache) == maxCachedWords {
		clear(c.cache)
	}
	c.cache[strings.Clone(identifier)] = ids
	return ids
}

// vector returns the embedding of what was added, and starts afresh.
func (c *counter) vector() []float32 {
	sum := make([]float32, c.width)
	for _, id := range c.seen {
		simd.AddScaled(sum, c.rows[int(id)*c.width:], c.steps[id]*float32(math.Sqrt(float64(c.counts[id]))))
		c.counts[id] = 0
	}
	c.seen = c.seen[:0]
	return normalize(sum)
}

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
