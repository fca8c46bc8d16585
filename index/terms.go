package index

import (
	"path"
	"strings"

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
		for _, t := range c.counter.seen {
			visit(chunk, field, t.term, t.count)
			t.count = 0
		}
		c.counter.seen, c.counter.length = c.counter.seen[:0], 0
	})
}

// termCounter counts the terms of one field at a time.
type termCounter struct {
	analyzer     words.Analyzer
	byIdentifier map[string][]*termCount
	byTerm       map[string]*termCount
	seen         []*termCount
	length       int
}

type termCount struct {
	term  string
	count int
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

func (c *termCounter) termsOf(identifier string) []*termCount {
	counts, ok := c.byIdentifier[identifier]
	if ok {
		return counts
	}
	for _, term := range c.analyzer.Analyze(identifier) {
		counts = append(counts, c.lookup(term))
	}
	if counts != nil {
		c.byIdentifier[identifier] = counts
	}
	return counts
}

// addName counts a name's words, and in place of their compound its DefinitionTerm.
func (c *termCounter) addName(name string) {
	for _, identifier := range words.Identifiers(name) {
		counts := c.termsOf(identifier)
		if len(counts) > 2 {
			counts = counts[:len(counts)-1]
		}
		for _, t := range counts {
			c.count(t)
		}
	}
	c.count(c.lookup(DefinitionTerm(name)))
}

func (c *termCounter) lookup(term string) *termCount {
	t := c.byTerm[term]
	if t == nil {
		if c.byTerm == nil {
			c.byTerm, c.byIdentifier = map[string]*termCount{}, map[string][]*termCount{}
		}
		t = &termCount{term: term}
		c.byTerm[term] = t
	}
	return t
}

func (c *termCounter) count(t *termCount) {
	if t.count == 0 {
		c.seen = append(c.seen, t)
	}
	t.count++
	c.length++
}
