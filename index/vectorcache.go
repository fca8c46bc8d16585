package index

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/disk/mapped"
	"github.com/lode/lode/internal/ml/simd"
)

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
