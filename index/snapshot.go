package index

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/disk/mapped"
)

// Snapshot is the index at one moment; later updates do not disturb it. Files
// are numbered in order of path. Chunks are numbered up to ChunkLimit, a file's
// in a row, with gaps where files have changed.
type Snapshot struct {
	Files []File

	index    *Index
	manifest *manifest
	segments []*openSegment
	fileOf   []int32 // by chunk; -1 in a gap
	lengths  []uint16
	indexed  int
	spare    *spare      // that may keep it open
	from     files.Marks // of its files, for that
}

// File is an indexed file.
type File struct {
	Path, Language     string
	Size               int
	Generated          bool // by a program, minifiers included
	FirstChunk, Chunks int

	record  *record
	segment *openSegment
}

// Length counts the terms in one of the file's fields.
func (f *File) Length(field Field) int { return f.record.lengths[field] }

// Hash is that of the file's bytes.
func (f *File) Hash() uint64 { return f.record.hash }

type openSegment struct {
	segmentInfo
	firstChunk int
	files      []int32 // those that are still current
	postings   segment.Segment
	table      mapped.File
	vectors    *vectorFile
}

func (ix *Index) open(m *manifest) (*Snapshot, error) {
	s := &Snapshot{index: ix, manifest: m, Files: make([]File, 0, len(m.records))}
	byID, chunks := map[uint64]*openSegment{}, 0
	for _, info := range m.segments {
		seg := &openSegment{segmentInfo: info, firstChunk: chunks}
		s.segments, byID[info.id], chunks = append(s.segments, seg), seg, chunks+info.chunks
		if err := seg.open(ix.store); err != nil {
			s.Close()
			return nil, err
		}
	}
	s.lengths, s.fileOf = make([]uint16, chunks), slices.Repeat([]int32{-1}, chunks)
	for _, seg := range s.segments {
		copy(s.lengths[seg.firstChunk:], mapped.As[uint16](seg.table)[:seg.chunks])
	}
	for i := range m.records {
		r := &m.records[i]
		if !r.isIndexed() {
			continue
		}
		seg, number := byID[r.segment], int32(len(s.Files))
		f := File{r.Path, r.language, int(r.Size), r.demoted != files.Indexable, seg.firstChunk + r.firstChunk, r.chunks, r, seg}
		for chunk := range f.Chunks {
			s.fileOf[f.FirstChunk+chunk] = number
		}
		s.Files, seg.files = append(s.Files, f), append(seg.files, number)
	}
	return s, nil
}

func (seg *openSegment) open(s store) error {
	path := s.path(seg.name())
	checked, err := seg.segmentInfo.postings.open(path + ".zap")
	if err != nil {
		return err
	}
	checked.Close()
	if seg.table, err = seg.segmentInfo.table.open(path + ".table"); err != nil {
		return err
	}
	postings, err := openPostings(path + ".zap")
	if err == nil {
		seg.postings = postings
	}
	return err
}

// Close releases the snapshot's files.
func (s *Snapshot) Close() {
	if s == nil {
		return
	}
	if s.spare != nil {
		s.spare.adopt(s)
	}
	for _, seg := range s.segments {
		if seg.postings != nil {
			seg.postings.Close()
		}
		seg.table.Close()
		seg.vectors.close()
	}
	s.segments = nil
}

// ChunkLimit is one more than the highest chunk number.
func (s *Snapshot) ChunkLimit() int { return len(s.fileOf) }

// ChunkLength counts the terms in a chunk's body.
func (s *Snapshot) ChunkLength(chunk int) int { return int(s.lengths[chunk]) }

// Find returns the file at path, or nil.
func (s *Snapshot) Find(path string) *File {
	if i, ok := slices.BinarySearchFunc(s.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) }); ok {
		return &s.Files[i]
	}
	return nil
}

// Posting says how often a term stands in a chunk.
type Posting struct {
	File, Chunk, Count int32
}

// Postings returns a term's postings in order of chunk.
func (s *Snapshot) Postings(field Field, term string) ([]Posting, error) {
	key, total := []byte(term), uint64(0)
	lists := make([]segment.PostingsList, len(s.segments))
	for i, seg := range s.segments {
		dictionary, err := seg.postings.Dictionary(fieldNames[field])
		if err == nil {
			lists[i], err = dictionary.PostingsList(key, nil, nil)
		}
		if err != nil {
			return nil, cannotRead(err)
		}
		total += lists[i].Count()
	}
	postings := make([]Posting, 0, total)
	var iterator segment.PostingsIterator
	for i, list := range lists {
		if list.Count() == 0 {
			continue
		}
		iterator = list.Iterator(true, false, false, iterator)
		p, err := iterator.Next()
		for ; p != nil; p, err = iterator.Next() {
			if chunk := s.segments[i].firstChunk + int(p.Number()); s.fileOf[chunk] >= 0 {
				postings = append(postings, Posting{s.fileOf[chunk], int32(chunk), int32(p.Frequency()) + 1})
			}
		}
		if err != nil {
			return nil, cannotRead(err)
		}
	}
	return postings, nil
}

// FilesWith counts the files whose body has a term, up to limit.
func (s *Snapshot) FilesWith(term string, limit int) (files int) {
	var list segment.PostingsList
	var iterator segment.PostingsIterator
	key, last := []byte(term), int32(-1)
	for _, seg := range s.segments {
		dictionary, err := seg.postings.Dictionary(fieldNames[Body])
		if err == nil {
			list, err = dictionary.PostingsList(key, nil, list)
		}
		if err != nil || list.Count() == 0 { // Postings reports what is wrong with a segment
			continue
		}
		iterator = list.Iterator(false, false, false, iterator)
		for p, _ := iterator.Next(); p != nil; p, _ = iterator.Next() {
			if file := s.fileOf[seg.firstChunk+int(p.Number())]; file >= 0 && file != last {
				files, last = files+1, file
				if files == limit {
					return limit
				}
			}
		}
	}
	return files
}

func cannotRead(err error) error {
	return fmt.Errorf("cannot read the index (`lode index --rebuild` mends it): %w", err)
}

// Outline returns a file's chunks and symbols.
func (s *Snapshot) Outline(f *File) chunker.File {
	outlines := f.segment.table[2*f.segment.chunks:]
	outline := decodeOutline(&reader{data: string(outlines[f.record.outline:f.record.outlineTo])})
	outline.Language = f.Language
	return outline
}

// ErrChanged means that a file is no longer what the snapshot indexed.
var ErrChanged = errors.New("the file changed during the search")

// Text returns what a file's chunks point into: its content as UTF-8 with LF line ends.
func (s *Snapshot) Text(f *File) (string, error) {
	raw, err := s.index.tree.Read(f.Path)
	if err != nil || xxhash.Sum64(raw) != f.record.hash {
		s.index.doubtListing()
		return "", fmt.Errorf("%s: %w", f.Path, ErrChanged)
	}
	text, _ := textOf(f.Path, raw)
	return unsafe.String(unsafe.SliceData(text), len(text)), nil // nothing else holds these bytes
}
