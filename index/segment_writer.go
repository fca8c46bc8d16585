package index

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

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
	file, text := chunker.Parse(r.path, src), string(src)
	if len(file.Chunks) == 0 {
		return
	}
	r.language, r.segment, r.firstChunk, r.chunks = file.Language, w.info.id, len(w.chunks), len(file.Chunks)
	r.outline = len(w.outlines.data)
	encodeOutline(&w.outlines, file)
	r.outlineTo = len(w.outlines.data)
	w.info.bytes += r.size

	w.chunks = append(w.chunks, make([]postingsDocument, len(file.Chunks))...)
	w.counter.countFields(r.path, text, file, func(chunk int, field Field) {
		frequencies, length := w.counter.take()
		w.chunks[r.firstChunk+chunk][field] = postingsField{fieldNames[field], frequencies}
		if r.lengths[field] += length; field == Body {
			w.lengths = append(w.lengths, uint16(min(length, math.MaxUint16)))
		}
	})
}

func (w *segmentWriter) finish(s store) (segmentInfo, error) {
	if w.info.chunks = len(w.chunks); len(w.chunks) == 0 {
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
