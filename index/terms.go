package index

import (
	"path"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/words"
)

// Field is a part of a chunk whose terms are counted apart.
type Field int

// The fields.
const (
	Body  Field = iota // the chunk's text
	Names              // the names that the chunk defines
	Path               // the file's path, on its first chunk only
	fieldCount
)

var fieldNames = [fieldCount]string{"body", "names", "path"}

// DefinitionTerm is the term in the field Names of the chunks that define
// name, in whatever case and with whatever underscores.
func DefinitionTerm(name string) string {
	if len(name) > 64 || strings.Contains(name, " ") {
		return "="
	}
	return "=" + strings.Join(words.Split(nil, name), "")
}

// TermCounter finds a file's terms as the index does, for a store of another
// kind. It remembers identifiers, and is not safe for concurrent use.
type TermCounter struct{ counter termCounter }

// Count visits each term of each field of each chunk, chunk by chunk.
func (c *TermCounter) Count(file, text string, outline chunker.File, visit func(chunk int, field Field, term string, count int)) {
	c.counter.countFields(file, text, outline, func(chunk int, field Field) {
		c.counter.take(func(term int32, count int) { visit(chunk, field, c.counter.terms[term], count) })
	})
}

// termCounter counts the terms of one field at a time. It sees every word of a project, so it knows terms by number
// and identifiers by hash: such tables are small, and the collector need not look into them.
type termCounter struct {
	analyzer     words.Analyzer
	terms        []string
	byTerm       map[string]int32
	byIdentifier map[uint64][2]int32 // a range of analyses
	analyses     []int32             // the terms of each identifier in turn
	counts       []int32             // by term
	seen         []int32             // the terms whose count is not zero
}

// countFields calls counted after each field, which must empty the counter.
func (c *termCounter) countFields(file, text string, outline chunker.File, counted func(chunk int, field Field)) {
	symbols := outline.Symbols
	for i, chunk := range outline.Chunks {
		c.add(text[chunk.Start:chunk.End])
		counted(i, Body)

		for ; len(symbols) > 0 && symbols[0].Line <= chunk.EndLine; symbols = symbols[1:] {
			c.addName(symbols[0].Base())
		}
		counted(i, Names)

		if i == 0 {
			c.add(strings.TrimSuffix(file, path.Ext(file)))
			counted(i, Path)
		}
	}
}

func (c *termCounter) add(text string) {
	for at, identifier := range words.Identifiers(text) {
		if len(identifier) == 1 {
			for _, term := range words.FlagTerms(text, at) {
				c.count(c.lookup(term))
			}
			continue
		}
		for _, t := range c.termsOf(identifier) {
			c.count(t)
		}
	}
}

func (c *termCounter) termsOf(identifier string) []int32 {
	hash := xxhash.Sum64String(identifier)
	at, ok := c.byIdentifier[hash]
	if !ok {
		at[0] = int32(len(c.analyses))
		for _, term := range c.analyzer.Analyze(identifier) {
			c.analyses = append(c.analyses, c.lookup(term))
		}
		at[1] = int32(len(c.analyses))
		if at[1] > at[0] {
			c.byIdentifier[hash] = at
		}
	}
	return c.analyses[at[0]:at[1]]
}

// addName counts a name's words, and in place of their compound its DefinitionTerm.
func (c *termCounter) addName(name string) {
	for _, identifier := range words.Identifiers(name) {
		terms := c.termsOf(identifier)
		if len(terms) > 2 {
			terms = terms[:len(terms)-1]
		}
		for _, t := range terms {
			c.count(t)
		}
	}
	c.count(c.lookup(DefinitionTerm(name)))
}

func (c *termCounter) lookup(term string) int32 {
	number, ok := c.byTerm[term]
	if !ok {
		if c.byTerm == nil {
			c.byTerm, c.byIdentifier = map[string]int32{}, map[uint64][2]int32{}
		}
		number, term = int32(len(c.terms)), strings.Clone(term) // or it would keep its whole file in memory
		c.byTerm[term], c.terms, c.counts = number, append(c.terms, term), append(c.counts, 0)
	}
	return number
}

func (c *termCounter) count(term int32) {
	if c.counts[term] == 0 {
		c.seen = append(c.seen, term)
	}
	c.counts[term]++
}

// take visits what was counted, and starts afresh. It returns the sum of the counts.
func (c *termCounter) take(visit func(term int32, count int)) (length int) {
	for _, term := range c.seen {
		visit(term, int(c.counts[term]))
		length += int(c.counts[term])
		c.counts[term] = 0
	}
	c.seen = c.seen[:0]
	return length
}
