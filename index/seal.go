package index

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/disk/mapped"
)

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
