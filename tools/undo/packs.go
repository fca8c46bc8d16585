package undo

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lode/lode/internal/disk"
)

// packs holds the contents that were saved in bulk, as making a file costs several times as much as copying a small one.
// A pack is the contents end to end. It counts once its index is beside it.
type packs string

const indexEnding = ".index"

// extent is where a content lies in a pack.
type extent struct{ Offset, Size int64 }

// packIndex has the extents of one pack by hash.
type packIndex map[string]extent

// indexes gives what each pack really holds, by the pack's path: what a damaged one has lost is saved again. The index
// is nil for one that cannot be read just now.
func (p packs) indexes() map[string]packIndex {
	all := map[string]packIndex{}
	for _, name := range names(string(p)) {
		pack, isIndex := strings.CutSuffix(filepath.Join(string(p), name), indexEnding)
		if !isIndex {
			continue
		}
		index, readErr := readGob[packIndex](pack + indexEnding)
		info, statErr := os.Stat(pack)
		switch _, unreadable := errors.AsType[*fs.PathError](cmp.Or(statErr, readErr)); {
		case readErr == nil && statErr == nil:
			maps.DeleteFunc(index, func(_ string, at extent) bool { return at.Offset+at.Size > info.Size() })
			all[pack] = index
		case unreadable && !errors.Is(statErr, fs.ErrNotExist):
			all[pack] = nil
		}
	}
	return all
}

func readExtent(pack string, at extent) (content []byte, err error) {
	err = withFile(pack, func(f *os.File) error {
		content = make([]byte, min(at.Size, maxFileBytes))
		_, err := f.ReadAt(content, at.Offset)
		return err
	})
	return content, err
}

// packWriter is safe for concurrent use. Its first error comes from close.
type packWriter struct {
	mu     sync.Mutex
	file   *os.File
	buffer *bufio.Writer
	index  packIndex
	size   int64
}

func (p packs) create() (*packWriter, error) {
	if err := os.MkdirAll(string(p), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(string(p), rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return &packWriter{file: file, buffer: bufio.NewWriterSize(file, 1<<20), index: packIndex{}}, err
}

func (w *packWriter) add(hash string, content []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, has := w.index[hash]; !has {
		_, _ = w.buffer.Write(content) // it keeps the error for Flush
		w.index[hash], w.size = extent{w.size, int64(len(content))}, w.size+int64(len(content))
	}
}

// close makes the pack last through a power failure, or else removes it.
func (w *packWriter) close() error {
	pack := w.file.Name()
	err := errors.Join(w.buffer.Flush(), w.file.Sync(), w.file.Close())
	if err == nil && len(w.index) > 0 {
		err = writeIndex(pack, w.index)
	}
	if err != nil || len(w.index) == 0 {
		os.Remove(pack + indexEnding)
		os.Remove(pack)
	}
	return err
}

func writeIndex(pack string, index packIndex) error {
	encoded, err := encodeGob(index)
	if err == nil {
		err = disk.WriteAtomic(pack+indexEnding, true, encoded)
	}
	_ = withFile(filepath.Dir(pack), (*os.File).Sync) // some file systems cannot, and need not
	return err
}

// prune erases the contents that are not needed. Nobody else may be using the packs.
func (p packs) prune(needed map[string]bool) (err error) {
	indexes := p.indexes()
	for _, name := range names(string(p)) {
		path := filepath.Join(string(p), name)
		if _, counts := indexes[strings.TrimSuffix(path, indexEnding)]; !counts { // a crash has left it
			err = errors.Join(err, os.Remove(path))
		}
	}
	for pack, index := range indexes {
		if index != nil {
			err = errors.Join(err, p.prunePack(pack, index, needed))
		}
	}
	return err
}

// prunePack overwrites what has to go, and writes a new pack only once that would be less than half the size.
func (p packs) prunePack(pack string, index packIndex, needed map[string]bool) error {
	kept, dead, live := packIndex{}, packIndex{}, int64(0)
	for hash, at := range index {
		if needed[hash] {
			kept[hash], live = at, live+at.Size
		} else {
			dead[fmt.Sprint("dead at ", at.Offset, "+", at.Size)] = at
		}
	}
	if len(dead) == 0 && len(kept) > 0 {
		return nil
	}
	info, err := os.Stat(pack)
	if err != nil || live <= info.Size()/2 && p.repack(pack, kept) == nil { // a full disk has no room for a second pack
		return err
	}
	// Meanwhile the index has the dead under names that nothing needs, so that after a crash they are neither trusted nor left.
	meanwhile := maps.Clone(kept)
	maps.Copy(meanwhile, dead)
	if err := writeIndex(pack, meanwhile); err != nil {
		return err
	} else if err := erase(pack, dead); err != nil {
		return err
	}
	return writeIndex(pack, kept)
}

func erase(pack string, dead packIndex) error {
	file, err := os.OpenFile(pack, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	for _, at := range dead {
		if _, err = file.WriteAt(make([]byte, at.Size), at.Offset); err != nil {
			break
		}
	}
	return errors.Join(err, file.Close())
}

func (p packs) repack(pack string, index packIndex) error {
	if len(index) > 0 {
		smaller, err := p.create()
		if err != nil {
			return err
		}
		for hash, at := range index {
			content, err := readExtent(pack, at)
			if err != nil {
				clear(smaller.index) // so that it is removed
				return errors.Join(err, smaller.close())
			}
			smaller.add(hash, content)
		}
		if err := smaller.close(); err != nil {
			return err
		}
	}
	return errors.Join(os.Remove(pack+indexEnding), os.Remove(pack))
}
