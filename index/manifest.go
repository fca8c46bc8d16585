package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"

	"github.com/lode/lode/index/files"
)

// format changes with anything that would index the same file differently:
// the layout, the chunker, the terms, or what is skipped.
const format = "lode index 8\n"

// manifest is the index's state. Only chunks that it names count.
type manifest struct {
	segments []segmentInfo
	records  []record // in order of path
}

// segmentInfo names a batch of files that were indexed together. A segment never changes.
type segmentInfo struct {
	id              uint64 // random, so that no other segment's files are ever taken for its own
	chunks          int
	bytes           int64 // of the source, files that have since changed included
	postings, table seal
}

func (s segmentInfo) name() string { return fmt.Sprintf("%016x", s.id) }

// record is a listed file, and what became of it.
type record struct {
	files.Entry
	hash     uint64       // of the raw content
	refused  files.Reason // why reading it led nowhere
	demoted  files.Reason
	language string

	segment            uint64
	firstChunk, chunks int // in the segment
	outline, outlineTo int // offsets in the segment's table
	lengths            [fieldCount]int
}

func (r *record) isIndexed() bool { return r.chunks > 0 }

func (r *record) isCurrent(e files.Entry) bool {
	return r.Entry == e && (e.Stamp != 0 || e.Skip != files.Indexable)
}

// pairs goes through a manifest and a listing together. One side is nil for a
// path that only the other has.
func (m *manifest) pairs(entries []files.Entry) iter.Seq2[*record, *files.Entry] {
	return func(yield func(*record, *files.Entry) bool) {
		for records := m.records; len(records)+len(entries) > 0; {
			var r *record
			var e *files.Entry
			if len(entries) == 0 || len(records) > 0 && records[0].Path <= entries[0].Path {
				r, records = &records[0], records[1:]
			}
			if len(entries) > 0 && (r == nil || r.Path == entries[0].Path) {
				e, entries = &entries[0], entries[1:]
			}
			if !yield(r, e) {
				return
			}
		}
	}
}

// stale counts the files that are new, gone, or may have changed.
func (m *manifest) stale(entries []files.Entry) (count int) {
	for r, e := range m.pairs(entries) {
		if r == nil || e == nil || !r.isCurrent(*e) {
			count++
		}
	}
	return count
}

func (m *manifest) encode() []byte {
	w := writer{append(make([]byte, 0, 100*len(m.records)), format...)}
	w.number(len(m.segments))
	for _, s := range m.segments {
		w.fixed(s.id)
		w.number(s.chunks)
		w.number(int(s.bytes))
		s.postings.encode(&w)
		s.table.encode(&w)
	}
	w.number(len(m.records))
	for i := range m.records {
		r := &m.records[i]
		w.text(r.Path)
		w.text(r.language)
		w.fixed(r.Stamp)
		w.fixed(r.hash)
		w.fixed(r.segment)
		for _, n := range [...]int{int(r.Size), int(r.Skip), int(r.refused), int(r.demoted), r.firstChunk, r.chunks, r.outline, r.outlineTo} {
			w.number(n)
		}
		for _, n := range r.lengths {
			w.number(n)
		}
	}
	return binary.LittleEndian.AppendUint32(w.data, crc32.ChecksumIEEE(w.data))
}

var errDamagedManifest = errors.New("its manifest is damaged")

func decodeManifest(data []byte) (*manifest, error) {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errDamagedManifest
	}
	body, ok := bytes.CutPrefix(data[:end], []byte(format))
	if !ok {
		return nil, errors.New("another version of lode made it")
	}
	in := &reader{data: string(body)}
	m := &manifest{segments: make([]segmentInfo, in.count())}
	for i := range m.segments {
		m.segments[i] = segmentInfo{in.fixed(), in.number(), int64(in.number()), decodeSeal(in), decodeSeal(in)}
	}
	m.records = make([]record, in.count())
	for i := range m.records {
		r := &m.records[i]
		r.Path, r.language = in.text(), in.text()
		r.Stamp, r.hash, r.segment = in.fixed(), in.fixed(), in.fixed()
		r.Size, r.Skip, r.refused, r.demoted = int64(in.number()), files.Reason(in.number()), files.Reason(in.number()), files.Reason(in.number())
		r.firstChunk, r.chunks, r.outline, r.outlineTo = in.number(), in.number(), in.number(), in.number()
		for field := range r.lengths {
			r.lengths[field] = in.number()
		}
	}
	if in.short {
		return nil, errDamagedManifest
	}
	return m, nil
}
