package embed

import (
	"context"
	"math"
	"path"
	"strings"
	"sync"

	"github.com/lode/lode/internal/ml/simd"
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
