package index

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/disk/mapped"
)

// writer and reader are the index's compact encoding.
type writer struct{ data []byte }

func (w *writer) number(n int)   { w.data = binary.AppendVarint(w.data, int64(n)) }
func (w *writer) fixed(n uint64) { w.data = binary.LittleEndian.AppendUint64(w.data, n) }

func (w *writer) text(s string) {
	w.number(len(s))
	w.data = append(w.data, s...)
}

// reader holds a string, so that the texts it returns need no copy.
// Past its end it gives zeros, and is then short.
type reader struct {
	data  string
	short bool
}

func (r *reader) number() int {
	var n uint64
	for shift := 0; r.data != ""; shift += 7 {
		b := r.data[0]
		r.data = r.data[1:]
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return int(n>>1) ^ -int(n&1)
		}
	}
	r.short = true
	return 0
}

// count is a number of things that each take a byte or more.
func (r *reader) count() int {
	if n := r.number(); n >= 0 && n <= len(r.data) {
		return n
	}
	r.short = true
	return 0
}

func (r *reader) fixed() uint64 {
	if len(r.data) < 8 {
		r.short = true
		return 0
	}
	return binary.LittleEndian.Uint64([]byte(r.take(8)))
}

func (r *reader) text() string { return r.take(r.count()) }

func (r *reader) take(n int) string {
	s := r.data[:n]
	r.data = r.data[n:]
	return s
}

var kinds = []chunker.Kind{
	chunker.Function, chunker.Method, chunker.Type, chunker.Module, chunker.Variable,
	chunker.Macro, chunker.Extension, chunker.Prototype, chunker.Heading,
}

// encodeOutline stores positions as differences, and each name as what it does
// not share with the name before.
func encodeOutline(w *writer, f chunker.File) {
	w.number(len(f.Chunks))
	var chunk chunker.Chunk
	for _, c := range f.Chunks {
		for _, n := range [...]int{c.StartLine - chunk.EndLine, c.EndLine - c.StartLine, c.Start - chunk.End, c.End - c.Start, c.Symbol - chunk.Symbol} {
			w.number(n)
		}
		chunk = c
	}
	w.number(len(f.Symbols))
	var symbol chunker.Symbol
	for _, s := range f.Symbols {
		shared := 0
		for shared < min(len(s.Name), len(symbol.Name)) && s.Name[shared] == symbol.Name[shared] {
			shared++
		}
		for _, n := range [...]int{slices.Index(kinds, s.Kind), s.Depth, s.StartLine - symbol.StartLine, s.Line - s.StartLine, s.EndLine - s.Line, shared} {
			w.number(n)
		}
		w.text(s.Name[shared:])
		symbol = s
	}
}

func decodeOutline(r *reader) (f chunker.File) {
	f.Chunks = make([]chunker.Chunk, r.number())
	var c chunker.Chunk
	for i := range f.Chunks {
		c.StartLine = c.EndLine + r.number()
		c.EndLine = c.StartLine + r.number()
		c.Start = c.End + r.number()
		c.End = c.Start + r.number()
		c.Symbol += r.number()
		f.Chunks[i] = c
	}
	f.Symbols = make([]chunker.Symbol, r.number())
	var s chunker.Symbol
	for i := range f.Symbols {
		s.Kind, s.Depth = kinds[r.number()], r.number()
		s.StartLine += r.number()
		s.Line = s.StartLine + r.number()
		s.EndLine = s.Line + r.number()
		s.Name = s.Name[:r.number()] + r.text()
		f.Symbols[i] = s
	}
	return f
}

// seal tells whether a file is as it was written. Summing a large file at
// every query would cost more than the query, so it is flushed to disk once,
// and summed only if its time has moved. A small one is always summed, and
// never flushed.
type seal struct {
	size, time int64
	checksum   uint32
}

const smallFileBytes = 256 << 10

func newSeal(content []byte) seal {
	// The time is set back, so that a write in this same second moves it.
	return seal{int64(len(content)), time.Now().Unix()&^1 - 10, crc32.ChecksumIEEE(content)}
}

// write stores content, and after it anything that the seal does not cover.
func (s seal) write(path string, content ...[]byte) error {
	if err := disk.WriteAtomic(path, s.size > smallFileBytes, content...); err != nil {
		return err
	}
	_ = os.Chtimes(path, time.Time{}, time.Unix(s.time, 0)) // without it, the file is summed at each use
	return nil
}

func (s seal) check(path string, content []byte) error {
	if int64(len(content)) == s.size {
		if info, err := os.Stat(path); err == nil && s.size > smallFileBytes && info.ModTime().Equal(time.Unix(s.time, 0)) {
			return nil
		}
		if crc32.ChecksumIEEE(content) == s.checksum {
			return nil
		}
	}
	return fmt.Errorf("its file %s is damaged", filepath.Base(path))
}

// open maps a file that the seal covers whole.
func (s seal) open(path string) (mapped.File, error) {
	content, err := mapped.Open(path)
	if err != nil {
		return nil, err
	}
	if err := s.check(path, content); err != nil {
		content.Close()
		return nil, err
	}
	return content, nil
}

func (s seal) encode(w *writer) {
	w.fixed(uint64(s.size))
	w.fixed(uint64(s.time))
	w.fixed(uint64(s.checksum))
}

const sealBytes = 24

func decodeSeal(r *reader) seal { return seal{int64(r.fixed()), int64(r.fixed()), uint32(r.fixed())} }
