package index

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/disk/mapped"
	"github.com/lode/lode/internal/ml/simd"
)

// vectorFile is one embedder's vectors for one segment: an int8 row for each
// chunk, each row's step, and a seal. The embedder is in the file's name, so two
// embedders' vectors cannot mix, and the manifest need not know of either.
type vectorFile struct {
	data    []byte
	mapping mapped.File
	width   int
	rows    []int8
	steps   []float32
}

// noVector is the step of a chunk that is still to be embedded.
const noVector = -1

func vectorPath(s store, seg *openSegment, e embed.Embedder) string {
	return s.path(fmt.Sprintf("%s.%016x.vectors", seg.name(), xxhash.Sum64String(e.ID())))
}

// otherVectors lists a segment's vector files, but for the one at path.
func otherVectors(s store, seg *openSegment, path string) (others []string) {
	files, _ := fs.Glob(os.DirFS(s.dir), seg.name()+".*.vectors")
	for _, name := range files {
		if name != filepath.Base(path) {
			others = append(others, s.path(name))
		}
	}
	return others
}

func viewVectors(data []byte, chunks, width int) *vectorFile {
	return &vectorFile{data: data, width: width, rows: mapped.As[int8](data[:chunks*width]), steps: mapped.As[float32](data[chunks*width:])}
}

// openVectors returns nil for a file that is missing or damaged.
func openVectors(path string, chunks, dimensions int) *vectorFile {
	width := simd.Padded(dimensions)
	size := chunks * (width + 4)
	data, _ := mapped.Open(path)
	if len(data) != size+sealBytes || decodeSeal(&reader{data: string(data[size:])}).check(path, data[:size]) != nil {
		data.Close()
		return nil
	}
	v := viewVectors(data[:size], chunks, width)
	v.mapping = data
	return v
}

// draftVectors returns a copy of old in memory, to add to. old may be nil.
func draftVectors(old *vectorFile, chunks, dimensions int) *vectorFile {
	width := simd.Padded(dimensions)
	v := viewVectors(make([]byte, chunks*(width+4)), chunks, width)
	if old != nil {
		copy(v.data, old.data)
		return v
	}
	for i := range v.steps {
		v.steps[i] = noVector
	}
	return v
}

func (v *vectorFile) row(chunk int) []int8 { return v.rows[chunk*v.width:][:v.width] }

func (v *vectorFile) write(path string) error {
	s, trailer := newSeal(v.data), writer{}
	s.encode(&trailer)
	err := s.write(path, v.data, trailer.data)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another process swept the draft away; the vectors are made again when needed
	}
	return err
}

func (v *vectorFile) close() {
	if v != nil {
		v.mapping.Close()
	}
}

// vectorCache keeps a model server's vectors by content, for all of the user's
// indexes, so that another branch or worktree does not pay for them again.
//
// It is a log of records of one size: key, step, row, checksum. Processes
// append without a lock, and a torn record is passed over.
type vectorCache struct {
	server  direct
	asking  context.Context
	path    string
	offsets map[cacheKey]int64
}

type cacheKey [16]byte

const (
	serverBatch   = 16
	maxCacheBytes = 2 << 30 // past this, the cache starts again
)

func newVectorCache(asking context.Context, s store, e embed.Embedder) *vectorCache {
	name := fmt.Sprintf("vectors-%016x", xxhash.Sum64String(e.ID()))
	c := &vectorCache{direct{e}, asking, filepath.Join(filepath.Dir(s.dir), name), map[cacheKey]int64{}}
	log, _ := mapped.Open(c.path)
	defer log.Close()
	if len(log) > maxCacheBytes {
		_ = os.Remove(c.path)
		return c
	}
	size := recordBytes(simd.Padded(e.Dimensions()))
	for at := 0; at+size <= len(log); {
		if !isWhole(log[at : at+size]) {
			at++
			continue
		}
		c.offsets[cacheKey(log[at:])] = int64(at)
		at += size
	}
	return c
}

func recordBytes(width int) int { return len(cacheKey{}) + 4 + width + crc32.Size }

func isWhole(record []byte) bool {
	end := len(record) - crc32.Size
	return crc32.ChecksumIEEE(record[:end]) == binary.LittleEndian.Uint32(record[end:])
}

func keyOf(doc embed.Document) cacheKey {
	sum := sha256.Sum256([]byte(doc.Path + "\x00" + doc.Symbol + "\x00" + doc.Text))
	return cacheKey(sum[:])
}

func (c *vectorCache) fill(_ context.Context, jobs []vectorJob, progress func(int)) error {
	log, err := os.OpenFile(c.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	missing := slices.DeleteFunc(slices.Clone(jobs), func(job vectorJob) bool { return c.recall(log, job) })
	progress(len(jobs) - len(missing))
	for batch := range slices.Chunk(missing, serverBatch) {
		if err := c.server.fill(c.asking, batch, progress); err != nil {
			return err
		}
		var records []byte
		for _, job := range batch {
			key, start := keyOf(job.doc), len(records)
			records = binary.LittleEndian.AppendUint32(append(records, key[:]...), math.Float32bits(*job.step))
			records = append(records, mapped.Bytes(job.row)...)
			records = binary.LittleEndian.AppendUint32(records, crc32.ChecksumIEEE(records[start:]))
		}
		if _, err := log.Write(records); err != nil {
			return err
		}
	}
	return nil
}

func (c *vectorCache) recall(log *os.File, job vectorJob) bool {
	key := keyOf(job.doc)
	at, ok := c.offsets[key]
	if !ok {
		return false
	}
	record := make([]byte, recordBytes(len(job.row)))
	if _, err := log.ReadAt(record, at); err != nil || !isWhole(record) || cacheKey(record) != key {
		return false
	}
	*job.step = math.Float32frombits(binary.LittleEndian.Uint32(record[len(key):]))
	copy(mapped.Bytes(job.row), record[len(key)+4:])
	return true
}
