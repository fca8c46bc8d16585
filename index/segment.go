package index

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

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
	lengths  []uint16
	outlines writer
}

func newSegmentWriter() *segmentWriter {
	return &segmentWriter{info: segmentInfo{id: rand.Uint64()}}
}

func (w *segmentWriter) add(r *record, src []byte) {
	file, text := chunker.Parse(r.Path, src), string(src)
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
		frequencies, length := w.counter.take()
		w.chunks[r.firstChunk+chunk][field] = postingsField{fieldNames[field], frequencies}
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
	w.counter = termCounter{} // zap needs the room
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
