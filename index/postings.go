package index

import (
	bleve "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"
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
