package index

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	bleve "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/disk/mapped"
)

// segmentWriter gathers a batch of files into a segment's two files: the
// postings, and a table of each chunk's length followed by each file's outline.
type segmentWriter struct {
	info     segmentInfo
	counter  termCounter
	chunks   []postingsDocument
	counted  countedTerms
	lengths  []uint16
	outlines writer
}

func newSegmentWriter() *segmentWriter {
	return &segmentWriter{info: segmentInfo{id: rand.Uint64()}}
}

func (w *segmentWriter) add(r *record, src []byte) {
	file, text := chunker.Parse(r.Path, src), unsafe.String(unsafe.SliceData(src), len(src))
	if len(file.Chunks) == 0 {
		return
	}
	r.language, r.segment, r.firstChunk, r.chunks = file.Language, w.info.id, len(w.chunks), len(file.Chunks)
	r.outline = len(w.outlines.data)
	encodeOutline(&w.outlines, file)
	r.outlineTo = len(w.outlines.data)
	w.info.bytes += r.Size

	w.chunks = append(w.chunks, make([]postingsDocument, len(file.Chunks))...)
	w.counter.countFields(r.Path, text, file, func(chunk int, field Field) {
		from := len(w.counted.postings)
		length := w.counter.take(w.counted.add)
		w.chunks[r.firstChunk+chunk][field] = postingsField{&w.counted, field, int32(from), int32(len(w.counted.postings))}
		r.lengths[field] += length
		if field == Body {
			w.lengths = append(w.lengths, uint16(min(length, math.MaxUint16)))
		}
	})
}

func (w *segmentWriter) finish(s store) (segmentInfo, error) {
	w.info.chunks = len(w.chunks)
	if len(w.chunks) == 0 {
		return w.info, nil
	}
	w.counted.terms, w.counter = w.counter.terms, termCounter{} // zap needs the room
	segment, size, err := newPostings(w.chunks)
	if err != nil {
		return w.info, fmt.Errorf("building postings: %w", err)
	}
	defer segment.Close()
	postings := bytes.NewBuffer(make([]byte, 0, size+1024))
	if _, err := segment.(io.WriterTo).WriteTo(postings); err != nil {
		return w.info, fmt.Errorf("building postings: %w", err)
	}
	table := append(mapped.Bytes(w.lengths), w.outlines.data...)
	w.info.postings, w.info.table = newSeal(postings.Bytes()), newSeal(table)
	if err := w.info.postings.write(s.path(w.info.name()+".zap"), postings.Bytes()); err != nil {
		return w.info, s.cannotWrite(err)
	}
	return w.info, s.cannotWrite(w.info.table.write(s.path(w.info.name()+".table"), table))
}

// newPostings hands chunks to zap, bleve's segment format, already analysed and with nothing to store.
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

// countedTerms holds the terms of all of a segment's fields. zap wants a map for each, and a map for each would be most
// of the collector's work. It looks at one chunk at a time, so a few maps are filled in turn.
type countedTerms struct {
	terms    []string
	postings []uint32                               // a term's number times maxFrequency+1, plus its frequency
	maps     [fieldCount][33]bleve.TokenFrequencies // by the bits of their size, as reading one costs as if it were full
}

func (c *countedTerms) add(term int32, count int) {
	c.postings = append(c.postings, uint32(term)*(maxFrequency+1)+uint32(min(count, maxFrequency)))
}

type postingsDocument [fieldCount]postingsField

// Chunks are known by their position, but zap wants every document to have an id.
var noID = &postingsField{}

func (d *postingsDocument) VisitFields(visit bleve.FieldVisitor) {
	visit(noID)
	for i := range d {
		if d[i].from < d[i].to {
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
	counted  *countedTerms
	field    Field
	from, to int32 // in counted.postings
}

func (f *postingsField) Name() string {
	if f == noID {
		return "_id"
	}
	return fieldNames[f.field]
}

// AnalyzedTokenFrequencies returns a map that the next chunk may overwrite.
func (f *postingsField) AnalyzedTokenFrequencies() bleve.TokenFrequencies {
	if f == noID {
		return nil
	}
	postings := f.counted.postings[f.from:f.to]
	size := bits.Len(uint(len(postings)))
	counts := f.counted.maps[f.field][size]
	if counts == nil {
		counts = make(bleve.TokenFrequencies, 1<<size)
		f.counted.maps[f.field][size] = counts
	}
	clear(counts)
	for _, p := range postings {
		counts[f.counted.terms[p/(maxFrequency+1)]] = &frequencies[p%(maxFrequency+1)]
	}
	return counts
}

func (f *postingsField) Options() bleve.FieldIndexingOptions {
	if f == noID {
		return bleve.IndexField | bleve.StoreField
	}
	return bleve.IndexField
}

func (f *postingsField) AnalyzedLength() int       { return 1 } // the table has it, once for each chunk
func (f *postingsField) Value() []byte             { return nil }
func (f *postingsField) ArrayPositions() []uint64  { return nil }
func (f *postingsField) EncodedFieldType() byte    { return 't' }
func (f *postingsField) Analyze()                  {}
func (f *postingsField) NumPlainTextBytes() uint64 { return 0 }
