package index

import (
	bleve "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"

	"github.com/lode/lode/internal/words"
)

// This file hands chunks to zap, bleve's segment format, already analysed and
// with nothing to store.

func newPostings(chunks []postingsDocument) (segment.Segment, uint64, error) {
	documents := make([]bleve.Document, len(chunks))
	for i := range chunks {
		documents[i] = &chunks[i]
	}
	return (&zap.ZapPlugin{}).New(documents)
}

func openPostings(path string) (segment.Segment, error) { return (&zap.ZapPlugin{}).Open(path) }

// maxFrequency keeps a frequency in one byte; BM25 has levelled off long before.
const maxFrequency = 63

// frequencies are shared by all terms, as zap reads only the count. Each is
// stored less one: for zero, the commonest, zap writes no length beside it.
var frequencies = func() (shared [maxFrequency + 1]bleve.TokenFreq) {
	for n := range shared {
		shared[n].SetFrequency(n - 1)
	}
	return shared
}()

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

func (c *termCounter) add(text string) {
	for _, identifier := range words.Identifiers(text) {
		if len(identifier) == 1 {
			continue
		}
		counts, ok := c.byIdentifier[identifier]
		if !ok {
			counts = c.learn(identifier)
		}
		for _, t := range counts {
			c.count(t)
		}
	}
}

func (c *termCounter) learn(identifier string) (counts []*termCount) {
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
		counts, ok := c.byIdentifier[identifier]
		if !ok {
			counts = c.learn(identifier)
		}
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

// take returns what was counted, and starts afresh.
func (c *termCounter) take() (counted bleve.TokenFrequencies, length int) {
	if len(c.seen) > 0 {
		counted = make(bleve.TokenFrequencies, len(c.seen))
	}
	for _, t := range c.seen {
		counted[t.term] = &frequencies[min(t.count, maxFrequency)]
		t.count = 0
	}
	length, c.seen, c.length = c.length, c.seen[:0], 0
	return counted, length
}

type postingsDocument [fieldCount]postingsField

// Chunks are known by their position, but zap wants every document to have an id.
var noID = &postingsField{name: "_id"}

func (d *postingsDocument) VisitFields(visit bleve.FieldVisitor) {
	visit(noID)
	for i := range d {
		if d[i].frequencies != nil {
			visit(&d[i])
		}
	}
}

func (d *postingsDocument) ID() string                                 { return "" }
func (d *postingsDocument) Size() int                                  { return 0 }
func (d *postingsDocument) VisitComposite(bleve.CompositeFieldVisitor) {}
func (d *postingsDocument) HasComposite() bool                         { return false }
func (d *postingsDocument) NumPlainTextBytes() uint64                  { return 0 }
func (d *postingsDocument) AddIDField()                                {}
func (d *postingsDocument) StoredFieldsBytes() uint64                  { return 0 }
func (d *postingsDocument) Indexed() bool                              { return true }

type postingsField struct {
	name        string
	frequencies bleve.TokenFrequencies
}

func (f *postingsField) Options() bleve.FieldIndexingOptions {
	if f == noID {
		return bleve.IndexField | bleve.StoreField
	}
	return bleve.IndexField
}

func (f *postingsField) Name() string                                     { return f.name }
func (f *postingsField) AnalyzedTokenFrequencies() bleve.TokenFrequencies { return f.frequencies }
func (f *postingsField) AnalyzedLength() int                              { return 1 } // the table has it, once for each chunk
func (f *postingsField) Value() []byte                                    { return nil }
func (f *postingsField) ArrayPositions() []uint64                         { return nil }
func (f *postingsField) EncodedFieldType() byte                           { return 't' }
func (f *postingsField) Analyze()                                         {}
func (f *postingsField) NumPlainTextBytes() uint64                        { return 0 }
