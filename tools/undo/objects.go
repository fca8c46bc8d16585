package undo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/parallel"
)

// objects is file contents, by their hashes: each in a file of folder, or many together in packs.
type objects struct {
	folder string
	packs  packs

	mu        sync.Mutex
	unflushed []string
	indexes   map[string]packIndex // as they were last read
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// put gives the hash even if it fails.
func (o *objects) put(content []byte) (string, error) {
	hash := hashOf(content)
	path := filepath.Join(o.folder, hash)
	if o.hasFile(hash, int64(len(content))) {
		return hash, nil
	}
	if err := disk.WriteAtomic(path, false, content); err != nil {
		return hash, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unflushed = append(o.unflushed, path)
	return hash, nil
}

// putEach is put for what read gives for 0 to n, side by side. What cannot be read gets no hash.
func (o *objects) putEach(ctx context.Context, n int, read func(i int) ([]byte, error)) (hashes []string, failure error) {
	var pack *packWriter
	var stored func(hash string, size int64) bool
	if n > fewFiles {
		if created, err := o.packs.create(); err == nil { // otherwise put says what is wrong
			pack, stored = created, o.stored()
		}
	}
	hashes, failures := make([]string, n), make([]error, n)
	parallel.Ranges(n, 1, func(i, _ int) {
		if ctx.Err() != nil {
			return
		}
		switch content, err := read(i); {
		case err != nil:
		case pack == nil:
			hashes[i], failures[i] = o.put(content)
		default:
			hashes[i] = hashOf(content)
			if !stored(hashes[i], int64(len(content))) {
				pack.add(hashes[i], content)
			}
		}
	})
	if pack != nil {
		return hashes, pack.close()
	}
	return hashes, cmp.Or(failures...)
}

// stored returns a test for whether a content is saved whole. A power failure can leave a file empty that was not flushed.
func (o *objects) stored() func(hash string, size int64) bool {
	packed := map[string]bool{} // false for a file of its own
	for _, hash := range names(o.folder) {
		packed[hash] = false
	}
	for _, index := range o.packs.indexes() {
		for hash := range index {
			packed[hash] = true
		}
	}
	return func(hash string, size int64) bool {
		isPacked, has := packed[hash]
		return isPacked || has && o.hasFile(hash, size)
	}
}

func (o *objects) hasFile(hash string, size int64) bool {
	info, err := os.Stat(filepath.Join(o.folder, hash))
	return err == nil && info.Size() == size
}

// prune removes the contents that are not needed.
func (o *objects) prune(needed map[string]bool) (err error) {
	for _, hash := range names(o.folder) {
		if !needed[hash] {
			err = errors.Join(err, os.Remove(filepath.Join(o.folder, hash)))
		}
	}
	return errors.Join(err, o.packs.prune(needed))
}

// fewFiles is how many are saved and flushed one by one. For more, a pack or a flush of the file system is cheaper.
const fewFiles = 64

// flush makes what has been put, and the files in also, last through a power failure.
func (o *objects) flush(also ...string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	paths := slices.Concat(o.unflushed, also)
	o.unflushed = nil
	if len(paths) > fewFiles {
		return withFile(o.folder, syncFileSystem)
	}
	var err error
	folders := map[string]bool{}
	for _, path := range paths {
		err, folders[filepath.Dir(path)] = errors.Join(err, withFile(path, (*os.File).Sync)), true
	}
	for dir := range folders {
		_ = withFile(dir, (*os.File).Sync) // some file systems cannot, and need not
	}
	return err
}

func withFile(path string, do func(*os.File) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return do(f)
}

// content is that of a saved file or link, and empty for anything else.
func (o *objects) content(st state) ([]byte, error) {
	if st.Hash == "" {
		return nil, nil
	}
	content, err := os.ReadFile(filepath.Join(o.folder, st.Hash))
	if err == nil && hashOf(content) == st.Hash {
		return content, nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	content, found := o.packed(st.Hash)
	if !found { // the packs may have changed
		o.indexes = o.packs.indexes()
		content, found = o.packed(st.Hash)
	}
	if !found {
		return nil, errors.New("its saved copy is missing or damaged")
	}
	return content, nil
}

func (o *objects) packed(hash string) ([]byte, bool) {
	for pack, index := range o.indexes {
		if at, has := index[hash]; has {
			if content, err := readExtent(pack, at); err == nil && hashOf(content) == hash {
				return content, true
			}
		}
	}
	return nil, false
}
