package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
)

// format changes with anything that would index the same file differently:
// the layout, the chunker, the terms, or what is skipped.
const format = "lode index 4\n"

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
	entry
	hash     uint64 // of the raw content
	refused  reason // why reading it led nowhere
	demoted  reason
	language string

	segment            uint64
	firstChunk, chunks int // in the segment
	outline, outlineTo int // offsets in the segment's table
	lengths            [fieldCount]int
}

func (r *record) isIndexed() bool { return r.chunks > 0 }

func (r *record) isCurrent(e entry) bool {
	return r.entry == e && (e.stamp != 0 || e.skip != indexable)
}

// pairs goes through a manifest and a listing together. One side is nil for a
// path that only the other has.
func (m *manifest) pairs(entries []entry) iter.Seq2[*record, *entry] {
	return func(yield func(*record, *entry) bool) {
		for records := m.records; len(records)+len(entries) > 0; {
			var r *record
			var e *entry
			if len(entries) == 0 || len(records) > 0 && records[0].path <= entries[0].path {
				r, records = &records[0], records[1:]
			}
			if len(entries) > 0 && (r == nil || r.path == entries[0].path) {
				e, entries = &entries[0], entries[1:]
			}
			if !yield(r, e) {
				return
			}
		}
	}
}

// stale counts the files that are new, gone, or may have changed.
func (m *manifest) stale(entries []entry) (count int) {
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
		w.text(r.path)
		w.text(r.language)
		w.fixed(r.stamp)
		w.fixed(r.hash)
		w.fixed(r.segment)
		for _, n := range [...]int{int(r.size), int(r.skip), int(r.refused), int(r.demoted), r.firstChunk, r.chunks, r.outline, r.outlineTo} {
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
		r.path, r.language = in.text(), in.text()
		r.stamp, r.hash, r.segment = in.fixed(), in.fixed(), in.fixed()
		r.size, r.skip, r.refused, r.demoted = int64(in.number()), reason(in.number()), reason(in.number()), reason(in.number())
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
