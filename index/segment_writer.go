package index

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/mapped"
	"github.com/lode/lode/internal/words"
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

	symbols := file.Symbols
	for i, chunk := range file.Chunks {
		var doc postingsDocument
		take := func(field Field) int {
			frequencies, length := w.counter.take()
			doc[field] = postingsField{fieldNames[field], frequencies}
			r.lengths[field] += length
			return length
		}
		w.counter.add(text[chunk.Start:chunk.End])
		w.lengths = append(w.lengths, uint16(min(take(Body), math.MaxUint16)))

		for ; len(symbols) > 0 && symbols[0].Line <= chunk.EndLine; symbols = symbols[1:] {
			w.counter.addName(symbols[0].Base())
		}
		take(Names)

		if i == 0 {
			w.counter.add(strings.TrimSuffix(r.path, path.Ext(r.path)))
			take(Path)
		}
		w.chunks = append(w.chunks, doc)
	}
}

// DefinitionTerm is the term in the field Names of the chunks that define
// name, in whatever case and with whatever underscores.
func DefinitionTerm(name string) string {
	if len(name) > 64 || strings.Contains(name, " ") {
		return "="
	}
	return "=" + strings.Join(words.Split(nil, name), "")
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
